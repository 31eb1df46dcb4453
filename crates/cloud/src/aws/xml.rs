//! XML replies as JSON, under the names that the API reference gives their parts.

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;
use serde_json::{Map, Value as Json};

/// EC2's replies spell names with a small first letter, and these differently still.
const EC2_NAMES: &[(&str, &str)] = &[
    ("associationSet", "Associations"),
    ("dnsEntrySet", "DnsEntries"),
    ("networkLoadBalancerArnSet", "NetworkLoadBalancerArns"),
    ("serviceConfigurationSet", "ServiceConfigurations"),
    ("subnetIdSet", "SubnetIds"),
    ("vpcEndpointSet", "VpcEndpoints"),
    ("networkInterfaceSet", "NetworkInterfaces"),
    ("vpcEndpointConnectionSet", "VpcEndpointConnections"),
    ("addressesSet", "Addresses"),
    ("attachmentSet", "Attachments"),
    ("availabilityZoneInfo", "AvailabilityZones"),
    ("imagesSet", "Images"),
    ("internetGatewaySet", "InternetGateways"),
    ("natGatewaySet", "NatGateways"),
    ("routeTableIdSet", "RouteTableIds"),
    ("volumeSet", "Volumes"),
    ("groupSet", "SecurityGroups"),
    ("instancesSet", "Instances"),
    ("reservationSet", "Reservations"),
    ("routeSet", "Routes"),
    ("routeTableSet", "RouteTables"),
    ("securityGroupInfo", "SecurityGroups"),
    ("subnetSet", "Subnets"),
    ("tagSet", "Tags"),
    ("vpcSet", "Vpcs"),
];

/// No reply of AWS's comes near this, and it bounds the recursion over the result.
const MOST_DEPTH: usize = 64;

#[derive(Default)]
struct Element {
    name: String,
    text: String,
    children: Vec<(String, Json)>,
}

/// What Route 53 and S3 call the items of a list.
pub(super) fn item_name(list: &str) -> &str {
    match list {
        "TagSet" | "AddTags" => "Tag",
        _ => list.strip_suffix('s').unwrap_or_default(),
    }
}

impl Element {
    fn into_json(self) -> (String, Json) {
        let is_item = |name: &str| matches!(name, "member" | "item" | "Item") || name == item_name(&self.name);
        if self.children.is_empty() {
            return (self.name, self.text.into());
        }
        if self.children.iter().all(|(name, _)| is_item(name)) {
            return (self.name, self.children.into_iter().map(|(_, value)| value).collect());
        }
        let mut map = Map::new();
        for (name, value) in self.children {
            match map.get_mut(&name) {
                Some(Json::Array(repeated)) => repeated.push(value),
                Some(first) => *first = Json::Array(vec![first.take(), value]),
                None => drop(map.insert(name, value)),
            }
        }
        (self.name, map.into())
    }
}

fn ec2_name(name: &str) -> String {
    let capitalised = || name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect();
    EC2_NAMES
        .iter()
        .find(|(sent, _)| *sent == name)
        .map_or_else(capitalised, |(_, documented)| (*documented).to_owned())
}

/// The root element's name and content; nothing if the text is not whole XML.
pub(super) fn parse(text: &str, ec2: bool) -> Option<(String, Json)> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    loop {
        match (reader.read_event().ok()?, open.last_mut()) {
            (Event::Start(start), _) => {
                let name = start.local_name().into_inner();
                open.push(Element { name: if ec2 { ec2_name(name) } else { name.to_owned() }, ..Element::default() });
                (open.len() <= MOST_DEPTH).then_some(())?;
            }
            (Event::End(_), _) => {
                let closed = open.pop()?.into_json();
                let Some(parent) = open.last_mut() else { return Some(closed) };
                parent.children.push(closed);
            }
            (Event::Text(text), Some(element)) => element.text.push_str(&text.xml10_content()),
            (Event::CData(text), Some(element)) => element.text.push_str(&text.xml10_content()),
            (Event::GeneralRef(reference), Some(element)) => match reference.resolve_char_ref().ok()? {
                Some(character) => element.text.push(character),
                None => element.text.push_str(resolve_predefined_entity(&reference)?),
            },
            (Event::Eof, _) => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse;

    #[test]
    fn lists_names_and_entities_are_read() {
        let text = "<?xml version=\"1.0\"?><R><tagSet><item><key>a &amp; b&#33;</key><value/></item></tagSet></R>";
        assert_eq!(parse(text, true), Some(("R".into(), json!({"Tags": [{"Key": "a & b!", "Value": ""}]}))));
    }

    #[test]
    fn a_reply_cut_short_is_no_reply() {
        assert_eq!(parse("<R><a>1</a>", false), None);
    }
}
