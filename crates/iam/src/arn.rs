//! Amazon Resource Names and partitions.

use std::fmt;
use std::str::FromStr;

/// A group of regions with its own accounts and DNS names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    pub name: &'static str,
    pub dns_suffix: &'static str,
    /// Where IAM is served, which is its `aws:RequestedRegion`.
    pub home_region: &'static str,
    region_prefix: &'static str,
}

const fn partition(
    name: &'static str,
    dns_suffix: &'static str,
    home_region: &'static str,
    region_prefix: &'static str,
) -> Partition {
    Partition { name, dns_suffix, home_region, region_prefix }
}

const COMMERCIAL: Partition = partition("aws", "amazonaws.com", "us-east-1", "");
const OTHERS: [Partition; 7] = [
    partition("aws-cn", "amazonaws.com.cn", "cn-north-1", "cn-"),
    partition("aws-us-gov", "amazonaws.com", "us-gov-west-1", "us-gov-"),
    partition("aws-iso", "c2s.ic.gov", "us-iso-east-1", "us-iso-"),
    partition("aws-iso-b", "sc2s.sgov.gov", "us-isob-east-1", "us-isob-"),
    partition("aws-iso-e", "cloud.adc-e.uk", "eu-isoe-west-1", "eu-isoe-"),
    partition("aws-iso-f", "csp.hci.ic.gov", "us-isof-south-1", "us-isof-"),
    partition("aws-eusc", "amazonaws.eu", "eusc-de-east-1", "eusc-"),
];

impl Partition {
    /// The name by which policies know EC2. The European Sovereign Cloud's does not follow its domain.
    pub fn ec2_principal(self) -> String {
        format!("ec2.{}", if self.name == "aws-eusc" { "amazonaws.com" } else { self.dns_suffix })
    }

    pub fn of_region(region: &str) -> Partition {
        OTHERS.into_iter().find(|partition| region.starts_with(partition.region_prefix)).unwrap_or(COMMERCIAL)
    }

    /// The region that a call to `service` goes to, when the work is in `region`.
    pub fn region_for<'a>(self, service: &str, region: &'a str) -> &'a str {
        match (service, self.name) {
            ("route53" | "organizations", "aws-cn") => "cn-northwest-1",
            ("iam" | "route53" | "organizations", _) => self.home_region,
            _ => region,
        }
    }
}

/// A well-formed ARN, kept whole: the ARN of a role or user has its path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arn {
    text: String,
    /// Where the first five parts end. Evaluating asks for them again and again.
    colons: [u32; 5],
}

/// The ARN of a principal with its path removed.
///
/// A VPC endpoint service accepts only this form, and everything else only [`Arn`]. Neither converts
/// to the other unasked, so the wrong one does not compile:
///
/// ```compile_fail
/// fn trust(_: &tightship_iam::Arn) {}
/// let role: tightship_iam::Arn = "arn:aws:iam::111122223333:role/a/b".parse().unwrap();
/// trust(&role.without_path());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathlessArn(String);

impl FromStr for Arn {
    type Err = String;

    fn from_str(text: &str) -> Result<Arn, String> {
        let arn = Arn::of(text.to_owned());
        let account = arn.account();
        let digits = account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit());
        let account_fits = digits || matches!(account, "" | "aws") || crate::text::has_holes(account);
        let whole = !(arn.partition().is_empty() || arn.service().is_empty() || arn.resource().is_empty());
        if text.starts_with("arn:") && whole && account_fits && !text.contains(char::is_whitespace) {
            Ok(arn)
        } else {
            Err("an ARN reads arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE, with an account of 12 digits".into())
        }
    }
}

impl Arn {
    /// The ARN of an IAM entity. `path` begins and ends with a slash.
    pub fn iam(partition: &str, account: &str, kind: &str, path: &str, name: &str) -> Arn {
        Arn::of(format!("arn:{partition}:iam::{account}:{kind}{path}{name}"))
    }

    fn of(text: String) -> Arn {
        let mut found = text.bytes().zip(0..u32::MAX).filter(|(byte, _)| *byte == b':').map(|(_, at)| at);
        let colons = std::array::from_fn(|_| found.next().unwrap_or(u32::MAX));
        Arn { text, colons }
    }

    /// The part after the colon with this number, counted from 1. The last has the rest.
    fn part(&self, number: usize) -> &str {
        let end_of = |number: usize| self.colons.get(number).map_or(usize::MAX, |at| *at as usize).min(self.text.len());
        self.text.get(end_of(number - 1) + 1..end_of(number)).unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn partition(&self) -> &str {
        self.part(1)
    }

    pub fn service(&self) -> &str {
        self.part(2)
    }

    pub fn account(&self) -> &str {
        self.part(4)
    }

    pub fn resource(&self) -> &str {
        self.part(5)
    }

    /// `role`, `user`, `assumed-role`, `root` and so on.
    pub fn kind(&self) -> &str {
        self.resource().split('/').next().unwrap_or_default()
    }

    /// Whether this names an IAM entity of the `kind`.
    pub fn is(&self, kind: &str) -> bool {
        self.service() == "iam" && self.kind() == kind && self.resource().contains('/') && !self.name().is_empty()
    }

    /// The entity's name; for a session, its role's.
    pub fn name(&self) -> &str {
        let mut segments = self.resource().split('/');
        if self.kind() == "assumed-role" { segments.nth(1) } else { segments.next_back() }.unwrap_or_default()
    }

    /// An IAM entity's path, from the first slash to the last.
    pub fn path(&self) -> &str {
        let resource = self.resource();
        resource.find('/').zip(resource.rfind('/')).and_then(|(first, last)| resource.get(first..=last)).unwrap_or("/")
    }

    pub fn without_path(&self) -> PathlessArn {
        if self.is("role") || self.is("user") {
            PathlessArn(Arn::iam(self.partition(), self.account(), self.kind(), "/", self.name()).text)
        } else {
            PathlessArn(self.text.clone())
        }
    }

    /// The principal that this is, or is a session of, without a path.
    pub fn as_principal(&self) -> PathlessArn {
        match self.kind() {
            "assumed-role" => Arn::iam(self.partition(), self.account(), "role", "/", self.name()).without_path(),
            _ => self.without_path(),
        }
    }

    /// Whether both are one principal, a session counting as its role.
    pub fn same_principal(&self, other: &Arn) -> bool {
        let kind = |arn: &Arn| arn.kind().trim_start_matches("assumed-").to_owned();
        self.account() == other.account() && kind(self) == kind(other) && self.name().eq_ignore_ascii_case(other.name())
    }
}

impl fmt::Display for Arn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for PathlessArn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_roles_and_users_lose_their_path() {
        for (whole, pathless) in [
            ("arn:aws:iam::111122223333:role/a/b/c", "arn:aws:iam::111122223333:role/c"),
            ("arn:aws-us-gov:iam::111122223333:user/a/c", "arn:aws-us-gov:iam::111122223333:user/c"),
            ("arn:aws-cn:iam::111122223333:root", "arn:aws-cn:iam::111122223333:root"),
        ] {
            assert_eq!(whole.parse::<Arn>().unwrap().without_path().to_string(), pathless);
        }
    }

    #[test]
    fn malformed_arns_are_refused() {
        for text in ["", "role/x", "arn:aws:iam::1111:role/x", "arn:aws:iam::111122223333:", "arn:aws:iam"] {
            assert!(text.parse::<Arn>().is_err(), "{text}");
        }
    }
}
