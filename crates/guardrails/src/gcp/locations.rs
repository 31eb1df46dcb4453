//! The value groups of `gcp.resourceLocations`, such as `in:eu-locations`.

use tightship_iam::Truth;

/// Each group, and the regions or the beginnings of regions that it holds, as Google listed them in October 2026.
const GROUPS: [(&str, &str); 25] = [
    (
        "eu",
        "europe-central2 europe-north1 europe-north2 europe-southwest1 europe-west1 europe-west3 europe-west4 europe-west8 europe-west9 europe-west10 europe-west12",
    ),
    ("europe", "europe-"),
    ("de", "europe-west3 europe-west10"),
    ("it", "europe-west8 europe-west12"),
    ("ch", "europe-west6"),
    ("gb", "europe-west2"),
    ("us", "us-"),
    ("canada", "northamerica-northeast1 northamerica-northeast2"),
    ("northamerica", "us- northamerica-"),
    ("southamerica", "southamerica-"),
    ("br", "southamerica-east1"),
    ("cl", "southamerica-west1"),
    (
        "asia",
        "asia-east1 asia-east2 asia-northeast1 asia-northeast2 asia-northeast3 asia-south1 asia-south2 asia-southeast1 asia-southeast2 me-central1 me-central2 me-west1",
    ),
    ("tw", "asia-east1"),
    ("jp", "asia-northeast1 asia-northeast2"),
    ("kr", "asia-northeast3"),
    ("in", "asia-south1 asia-south2"),
    ("sg", "asia-southeast1"),
    ("id", "asia-southeast2"),
    ("il", "me-west1"),
    ("sa", "me-central2"),
    ("th", "asia-southeast3"),
    ("australia", "australia-"),
    ("eu-low-carbon", "europe-north1 europe-southwest1 europe-west1 europe-west9"),
    ("us-low-carbon", "us-central1 us-west1"),
];

fn is_a_region(name: &str) -> bool {
    name.matches('-').count() == 1 && name.ends_with(|c: char| c.is_ascii_digit())
}

/// The name of the group that a value is. GCP saves a bare region, or a bare group, as one.
fn group(value: &str) -> Option<&str> {
    let bare = value.strip_prefix("in:").unwrap_or(value);
    bare.strip_suffix("-locations").or(Some(bare).filter(|it| is_a_region(it)))
}

/// The region of a zone, or the region itself.
pub(super) fn region_of(location: &str) -> &str {
    location.rsplit_once('-').filter(|_| !is_a_region(location)).map_or(location, |(region, _)| region)
}

/// Whether a policy's `value` holds a region or a zone.
pub(super) fn holds(value: &str, location: &str) -> Truth {
    let region = region_of(location);
    let Some(name) = group(value) else { return tightship_iam::text::equals(value, location) };
    let has = |part: &str| if part.ends_with('-') { region.starts_with(part) } else { region == part };
    match GROUPS.iter().find(|(own, _)| *own == name) {
        Some((_, regions)) => regions.split(' ').any(has).into(),
        None if is_a_region(name) => (name == region).into(),
        None => Truth::Unknown,
    }
}

/// Regions that a policy's value holds.
pub(super) fn examples(value: &str) -> Vec<String> {
    let name = group(value).unwrap_or_default();
    let regions = GROUPS.iter().find(|(own, _)| *own == name).map_or(name, |(_, regions)| regions);
    let whole = |part: &str| match part {
        "us-" => "us-central1".to_owned(),
        "europe-" | "southamerica-" => format!("{part}west1"),
        "australia-" => format!("{part}southeast1"),
        region => region.to_owned(),
    };
    regions.split(' ').map(whole).filter(|it| is_a_region(it)).collect()
}
