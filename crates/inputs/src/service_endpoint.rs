//! An address at which a cluster's programs reach one of AWS's services.

use tightship_source::Field;

use crate::Given;

#[derive(Clone, Debug)]
pub struct ServiceEndpoint {
    /// The service as its hosts name it, such as `elasticloadbalancing`.
    pub name: String,
    pub url: Given,
}

impl ServiceEndpoint {
    pub(crate) fn read_all(list: Field<'_>) -> Vec<ServiceEndpoint> {
        let read = |each: Field<'_>| {
            let (name, mut url) = (each.at("name").set_text()?.to_owned(), Given::text(each.at("url"))?);
            if !url.value.contains("://") {
                url.value.insert_str(0, "https://");
            }
            Some(ServiceEndpoint { name, url })
        };
        list.items().filter_map(read).collect()
    }
}
