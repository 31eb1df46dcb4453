//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use tightship_audit::Partition;
use tightship_call::Release;
use tightship_guardrails::PolicyFiles;
use tightship_iam::Arn;
use tightship_inputs::Only;

#[derive(Debug, Parser)]
#[command(version, about, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// How results are printed; `html` is one self-contained page
    #[arg(long, global = true, default_value = "text")]
    pub(crate) format: Format,
    /// Fail on warnings too
    #[arg(long, global = true)]
    pub(crate) strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    Html,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Write Settings with the role path, boundary and tags that your SCPs require
    Init(InitArgs),
    /// Find every call that the installer and the cluster will be refused
    Check(CheckArgs),
    /// Write the narrowest exemption, as a patch and a letter for the guardrails' owners
    Request(RequestArgs),
    /// Show what a new guardrail or an upgrade would break in your clusters
    Impact(ImpactArgs),
    /// List the calls that the installer and the cluster will make
    Forecast(ForecastArgs),
    /// Show the calls that `apply` would make, each with its verdict
    Plan(PlanArgs),
    /// Make the roles, load balancers and private links that the inputs describe
    Apply(ApplyArgs),
    /// Remove what `apply` made for the inputs
    Destroy(DestroyArgs),
    /// Print the least IAM policy for the inputs; on Azure and GCP, a custom role
    Policy(PolicyArgs),
    /// Write the plan for another team to apply. Needs no account
    Export(ExportArgs),
    /// Print an account's policies and guardrails, for use as an offline input
    Snapshot(SnapshotArgs),
    /// Run in a cluster, and report its refusals and drift as Events
    Operator(OperatorArgs),
    /// Find denials, late tags and stray roles in CloudTrail, or replay it under a new SCP
    Audit(AuditArgs),
    /// Give the cause and the fix of each refusal in a log or a pasted message
    Explain(ExplainArgs),
    /// Write one TLS policy for every component, or see what endpoints really accept
    #[command(subcommand)]
    Tls(Tls),
    /// Print an Ansible inventory's variables as they are read
    Inventory {
        /// The hosts file
        path: PathBuf,
    },
    /// Answer authorisation questions, one JSON object a line
    Simulate(SimulateArgs),
    /// Print the completion script for a shell
    Completions {
        /// The shell that will load it
        shell: clap_complete::Shell,
    },
    /// Write the man pages to a folder
    Man {
        /// It is made if it is missing
        folder: PathBuf,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Tls {
    /// Write each component's settings from the policy in Settings, or from an inventory's own variables
    Render(RenderArgs),
    /// List the versions and suites that endpoints accept
    Probe(ProbeArgs),
}

#[derive(Debug, Args)]
pub(crate) struct RenderArgs {
    /// Settings, an inventory, or objects to be amended
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// The release that an inventory installs [default: its own openshift_release]
    #[arg(long)]
    pub(crate) release: Option<Release>,
}

#[derive(Debug, Args)]
pub(crate) struct ProbeArgs {
    /// The servers to connect to
    #[arg(required = true, value_name = "HOST:PORT")]
    pub(crate) endpoints: Vec<tightship_cloud::Endpoint>,
    /// Settings or an inventory, whose policy the endpoints must meet
    #[arg(long, value_name = "PATH")]
    pub(crate) against: Vec<PathBuf>,
    /// The name to ask each server for [default: its host]
    #[arg(long, value_name = "NAME")]
    pub(crate) server_name: Option<String>,
    /// The time limit for each connection
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    pub(crate) timeout: u32,
}

#[derive(Debug, Args)]
pub(crate) struct AuditArgs {
    /// Files, folders, s3://BUCKET/PREFIX, or - for standard input. Settings and snapshots may be among them
    #[arg(required_unless_present_any = ["athena", "print_sql"], value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Have Athena scan this table of CloudTrail's records
    #[arg(long, value_name = "DATABASE.TABLE", help_heading = "Athena")]
    pub(crate) athena: Option<tightship_audit::Table>,
    /// Print the query for this table; `audit` reads its result, saved as CSV, like a trail
    #[arg(long, value_name = "DATABASE.TABLE", conflicts_with = "athena", help_heading = "Athena")]
    pub(crate) print_sql: Option<tightship_audit::Table>,
    /// The table's partition columns, such as account,region,timestamp [default: with --athena, what it says]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = "Athena")]
    pub(crate) partitions: Vec<String>,
    /// The workgroup in which the query runs [default: primary]
    #[arg(long, value_name = "NAME", requires = "athena", help_heading = "Athena")]
    pub(crate) workgroup: Option<String>,
    /// Where the result is put, if the workgroup does not say
    #[arg(long, value_name = "s3://BUCKET/PREFIX", requires = "athena", help_heading = "Athena")]
    pub(crate) output_location: Option<String>,
    /// Only records of this account; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub(crate) account: Vec<String>,
    /// Only records of this region; may be repeated. Those of IAM and Route 53 are in us-east-1
    #[arg(long, value_name = "REGION", value_delimiter = ',')]
    pub(crate) region: Vec<String>,
    /// Only records from this time on, such as 2026-03-04 or 2026-03-04T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = tightship_audit::moment)]
    pub(crate) since: Option<jiff::Timestamp>,
    /// Only records before this time
    #[arg(long, value_name = "TIME", value_parser = tightship_audit::moment)]
    pub(crate) until: Option<jiff::Timestamp>,
    /// Only records of principals whose ARN holds this text
    #[arg(long, value_name = "TEXT", value_parser = plain)]
    pub(crate) principal: Option<String>,
    /// Only records that name this infra id, and the resources that they make or tag
    #[arg(long, value_name = "ID", value_parser = plain)]
    pub(crate) cluster: Option<String>,
    /// How soon after a create a first tagging counts as a late tag
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    pub(crate) window: u32,
    /// Replay the calls under a snapshot among the paths; giving a policy by its flag implies this
    #[arg(long)]
    pub(crate) replay: bool,
    /// Compare the trail with the forecast for the cluster in these files, in a report that names no account or resource
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "replay")]
    pub(crate) against: Vec<PathBuf>,
    /// The release that the cluster was installed with, such as 4.18
    #[arg(long, value_name = "X.Y", requires = "against")]
    pub(crate) release: Option<Release>,
    /// The cluster's infra id [default: from metadata.json or --cluster]
    #[arg(long, value_name = "ID", requires = "against")]
    pub(crate) infra_id: Option<String>,
    #[command(flatten)]
    pub(crate) aws: AwsArgs,
}

#[derive(Debug, Args)]
pub(crate) struct ExplainArgs {
    /// Logs, folders of them, or - for standard input
    #[arg(value_name = "PATH", default_value = "-")]
    pub(crate) paths: Vec<PathBuf>,
    /// A snapshot in which to look for the deciding statement
    #[arg(long, value_name = "FILE")]
    pub(crate) snapshot: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) aws: AwsArgs,
}

impl AuditArgs {
    /// Each is a column's name, and perhaps `=` and the format of its dates.
    pub(crate) fn named_partitions(&self) -> Vec<Partition> {
        let partition = |text: &String| {
            let (name, format) =
                text.split_once('=').map_or((text.as_str(), None), |(name, format)| (name, Some(format.into())));
            Partition { name: name.to_owned(), format }
        };
        self.partitions.iter().map(partition).collect()
    }

    /// The records that its filters choose.
    pub(crate) fn scope(&self) -> tightship_audit::Scope {
        tightship_audit::Scope {
            since: self.since,
            until: self.until,
            window: self.window,
            accounts: self.account.clone(),
            regions: self.region.clone(),
            principal: self.principal.clone(),
            // With `--against`, it says who ran the installer, and the other programs' records are wanted too.
            caller: self.aws.caller.clone().filter(|_| self.against.is_empty()),
            cluster: self.cluster.clone(),
            keeps_calls: self.replay || self.aws.has_policies() || !self.against.is_empty() || self.print_sql.is_some(),
            keeps_denied: !self.against.is_empty(),
        }
    }
}

impl InputArgs {
    /// Inputs for a command that neither plans nor proves.
    pub(crate) fn of(paths: &[PathBuf]) -> InputArgs {
        InputArgs { paths: paths.to_vec(), ..InputArgs::default() }
    }
}

#[derive(Clone, Debug, Default, Args)]
pub(crate) struct InputArgs {
    /// Files, folders, or - for standard input. Documents are recognised by their content
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The cluster's infra id [default: from metadata.json, else the cluster's name]
    #[arg(long, value_name = "ID")]
    pub(crate) infra_id: Option<String>,
    /// Act on this document alone; the others are its context
    #[arg(long, value_name = "KIND/NAME")]
    pub(crate) only: Option<Only>,
    /// Whether a policy among the paths is an SCP, although nothing says whose it is.
    #[arg(skip)]
    pub(crate) takes_bare_policies: bool,
    #[arg(skip)]
    pub(crate) is_checked: bool,
    /// What is not read although it lies in one of the folders.
    #[arg(skip)]
    pub(crate) except: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) aws: AwsArgs,
    #[command(flatten)]
    pub(crate) kubernetes: KubernetesArgs,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Who acts in Kubernetes, and under which roles")]
pub(crate) struct KubernetesArgs {
    /// Who writes the objects that name no creator. In a live run, this user is impersonated
    #[arg(long = "as", value_name = "USER")]
    pub(crate) user: Option<String>,
    /// A group of that user, beside the usual ones; repeatable
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    pub(crate) groups: Vec<String>,
    /// Roles and bindings that exist already; repeatable
    #[arg(long, value_name = "PATH")]
    pub(crate) held: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(long, short, default_value = "default")]
    pub(crate) namespace: String,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Who acts in AWS, and under which policies")]
pub(crate) struct AwsArgs {
    /// The user, role or session that makes the calls [default: the holder of the credentials]
    #[arg(long, value_name = "ARN", value_parser = caller)]
    pub(crate) caller: Option<Arn>,
    /// An identity policy of the caller; repeatable
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Vec<PathBuf>,
    /// The caller's permissions boundary
    #[arg(long, value_name = "FILE")]
    pub(crate) boundary: Option<PathBuf>,
    /// A service control policy, or a folder of them; repeatable. They count as attached to one OU, beside FullAWSAccess
    #[arg(long, value_name = "FILE")]
    pub(crate) scp: Vec<PathBuf>,
    /// A resource control policy, or a folder of them; repeatable
    #[arg(long, value_name = "FILE")]
    pub(crate) rcp: Vec<PathBuf>,
    /// The policy of a KMS key, which is named by its ARN, its id or an alias; repeatable
    #[arg(long, value_name = "ARN=FILE", value_parser = named_file)]
    pub(crate) key_policy: Vec<(String, PathBuf)>,
    /// The policy of the VPC's endpoint for a service, such as `s3`, `ec2` or `sts`; repeatable
    #[arg(long, value_name = "SERVICE=FILE", value_parser = named_file)]
    pub(crate) endpoint_policy: Vec<(String, PathBuf)>,
    /// Fill `${NAME}` or `<NAME>` in the policies' templates
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    pub(crate) variables: Vec<(String, String)>,
    /// The profile to take credentials from [default: as the AWS CLI]
    #[arg(long, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// The profile for the cluster's account, where a private link spans two [default: --profile]
    #[arg(long, value_name = "NAME")]
    pub(crate) cluster_profile: Option<String>,
    /// A role to assume in the cluster's account
    #[arg(long, value_name = "ARN", value_parser = role)]
    pub(crate) cluster_role: Option<Arn>,
    /// The profile for the account that runs a hosted control plane [default: --profile]
    #[arg(long, value_name = "NAME")]
    pub(crate) management_profile: Option<String>,
    /// A role to assume in that account
    #[arg(long, value_name = "ARN", value_parser = role)]
    pub(crate) management_role: Option<Arn>,
    /// How long to wait for one slow change in the cloud
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    pub(crate) timeout: u32,
}

impl AwsArgs {
    pub(crate) fn has_policies(&self) -> bool {
        self.policy_files().all().next().is_some()
    }

    pub(crate) fn policy_files(&self) -> PolicyFiles<'_> {
        PolicyFiles {
            identity: &self.policy,
            boundary: self.boundary.as_slice(),
            scps: &self.scp,
            rcps: &self.rcp,
            keys: &self.key_policy,
            endpoints: &self.endpoint_policy,
        }
    }

    /// Whether the cluster's account and the management account have credentials of their own.
    pub(crate) fn has_two_sides(&self) -> bool {
        self.cluster_profile.is_some()
            || self.cluster_role.is_some()
            || self.management_profile.is_some()
            || self.management_role.is_some()
    }
}

fn plain(text: &str) -> Result<String, &'static str> {
    Some(text.to_owned()).filter(|text| !text.contains(tightship_source::steers)).ok_or("it holds a control character")
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    parts.map(|(name, path)| (name.to_owned(), path.into())).ok_or("expected a name, `=` and a file")
}

fn role(text: &str) -> Result<Arn, String> {
    Some(text.parse::<Arn>()?).filter(|arn| arn.is("role")).ok_or_else(|| "expected a role's ARN".into())
}

fn caller(text: &str) -> Result<Arn, String> {
    let arn: Arn = text.parse()?;
    let session =
        arn.service() == "sts" && matches!(arn.kind(), "assumed-role" | "federated-user") && !arn.name().is_empty();
    let fits = arn.account().len() == 12 && (arn.is("role") || arn.is("user") || arn.resource() == "root" || session);
    if fits { Ok(arn) } else { Err("expected the ARN of a user, a role or a role's session".into()) }
}

/// Leaves flags that a command has no use for out of its help.
fn hiding(unused: &'static [&'static str]) -> impl Fn(clap::Arg) -> clap::Arg {
    move |arg| {
        let is_unused = unused.contains(&arg.get_id().as_str());
        arg.hide(is_unused)
    }
}

#[derive(Debug, Args)]
#[command(mut_arg("paths", |paths| paths.required(false).help("SCPs, folders of them, or a snapshot")))]
#[command(mut_args(hiding(&["key_policy", "endpoint_policy", "infra_id", "only", "user", "groups", "held", "namespace", "profile", "cluster_profile", "cluster_role", "management_profile", "management_role", "timeout"])))]
pub(crate) struct InitArgs {
    /// The file to write, a folder for settings.yaml, or - for standard output
    #[arg(long, value_name = "PATH", default_value = "settings.yaml")]
    pub(crate) out: PathBuf,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
#[command(mut_args(hiding(&["user", "groups", "held", "namespace", "profile", "cluster_profile", "cluster_role", "management_profile", "management_role", "timeout"])))]
pub(crate) struct ImpactArgs {
    /// An SCP to be attached above every cluster, or a folder of them; repeatable
    #[arg(long, value_name = "FILE", group = "change")]
    pub(crate) add_scp: Vec<PathBuf>,
    /// The same for an RCP
    #[arg(long, value_name = "FILE", group = "change")]
    pub(crate) add_rcp: Vec<PathBuf>,
    /// Documents or policies that replace those of the same kind and name, or else are added; repeatable
    #[arg(long, value_name = "PATH", group = "change")]
    pub(crate) with: Vec<PathBuf>,
    /// The release that the clusters are upgraded to. Give its CredentialsRequests with --with
    #[arg(long, value_name = "X.Y", group = "change")]
    pub(crate) to_release: Option<Release>,
    #[command(flatten)]
    pub(crate) place: PlaceArgs,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
pub(crate) struct PlaceArgs {
    /// The OpenShift release, such as 4.18 [default: 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    /// The cluster's AWS account, by its id or its name in the organisation's files; or its Azure subscription
    #[arg(long, value_name = "ID")]
    pub(crate) account: Option<String>,
    /// An OU above the account, where the files do not tell; repeatable
    #[arg(long = "ou", value_name = "ID")]
    pub(crate) units: Vec<String>,
}

#[derive(Debug, Args)]
#[command(mut_args(hiding(&["profile", "cluster_profile", "cluster_role", "management_profile", "management_role", "timeout"])))]
pub(crate) struct RequestArgs {
    /// The folder for the letter, the patch and the changed guardrails
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    #[command(flatten)]
    pub(crate) place: PlaceArgs,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub(crate) place: PlaceArgs,
    /// Read the policies and guardrails from the account, and the existing RBAC from the cluster
    #[arg(long)]
    pub(crate) live: bool,
    /// Make the edits that are safe, keeping comments, and check again
    #[arg(long)]
    pub(crate) fix: bool,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
#[command(mut_args(hiding(&["user", "groups", "held", "namespace", "profile", "cluster_profile", "cluster_role", "management_profile", "management_role", "timeout"])))]
pub(crate) struct ForecastArgs {
    /// The OpenShift release, such as 4.18 [default: 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
#[command(mut_arg("paths", |paths| paths.required(false).help("Inputs whose roles and profiles are read too")))]
pub(crate) struct SnapshotArgs {
    /// Print the objects of the kubeconfig's cluster, less their secrets, and read nothing from the cloud
    #[arg(long, conflicts_with_all = ["paths", "role", "account"])]
    pub(crate) from_cluster: bool,
    /// A further role to read; repeatable
    #[arg(long, value_name = "NAME")]
    pub(crate) role: Vec<String>,
    /// For the organisation's team: read only the SCPs and RCPs over this member account
    #[arg(long, value_name = "ID", value_parser = account)]
    pub(crate) account: Option<String>,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

fn account(text: &str) -> Result<String, String> {
    let digits = text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit());
    if digits { Ok(text.to_owned()) } else { Err("expected an account id of 12 digits".into()) }
}

#[derive(Debug, Args)]
#[command(mut_arg("paths", |paths| paths.required(false).help("Settings, guardrails, or the cluster's install-config and metadata.json")))]
#[command(mut_arg("timeout", |timeout| timeout.default_value("10").help("How long one pass waits for a slow change, before it reports and backs off")))]
#[command(mut_args(hiding(&["only", "user", "groups", "held", "namespace"])))]
pub(crate) struct OperatorArgs {
    /// Make and remove the load balancers and private links of the objects that opt in
    #[arg(long)]
    pub(crate) apply: bool,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, value_name = "ADDRESS", default_value = "0.0.0.0:8080")]
    pub(crate) listen: std::net::SocketAddr,
    /// How often each object is looked at again, to find drift
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) resync: u32,
    /// The most AWS calls in flight at one time
    #[arg(long, value_name = "NUMBER", default_value_t = tightship_cloud::Traffic::IN_FLIGHT, value_parser = clap::value_parser!(u16).range(1..))]
    pub(crate) max_calls: u16,
    /// The namespace of the leader's Lease [default: the pod's own]
    #[arg(long, value_name = "NAME", env = "POD_NAMESPACE")]
    pub(crate) lease_namespace: Option<String>,
    /// How long after the leader's last sign of life another replica takes over
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u16).range(2..))]
    pub(crate) lease_duration: u16,
    /// The OpenShift release, for forecasts [default: a HostedCluster's own, else 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
pub(crate) struct PlanArgs {
    /// The release of the installer [default: 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    /// Use no network, and assume that nothing of tightship's exists yet
    #[arg(long)]
    pub(crate) offline: bool,
    /// Plan `destroy`. Offline, everything is assumed to exist
    #[arg(long)]
    pub(crate) destroy: bool,
    /// With --destroy: only the bootstrap machine and what is there for it
    #[arg(long, requires = "destroy")]
    pub(crate) bootstrap: bool,
    /// Show each call's parameters
    #[arg(long, short)]
    pub(crate) verbose: bool,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Debug, Args)]
pub(crate) struct DestroyArgs {
    /// Remove only the bootstrap machine and what is there for it
    #[arg(long)]
    pub(crate) bootstrap: bool,
    #[command(flatten)]
    pub(crate) rest: ApplyArgs,
}

#[derive(Debug, Args)]
pub(crate) struct ApplyArgs {
    /// The release of the installer that reads the config in --out [default: 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    /// Do not ask
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// The folder that receives amended configs and manifests
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Show each call's parameters
    #[arg(long, short)]
    pub(crate) verbose: bool,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Purpose {
    Apply,
    Destroy,
    Installer,
    /// `operator --apply`
    Operator,
    /// `operator` without --apply
    OperatorReport,
    /// The statements that each KMS key's own policy needs
    Key,
}

#[derive(Debug, Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present_any(["from_trail", "purposes"])))]
pub(crate) struct PolicyArgs {
    /// Allow what `--caller` did in these CloudTrail records; repeatable
    #[arg(long, value_name = "PATH", requires = "caller", conflicts_with_all = ["paths", "live", "purposes"])]
    pub(crate) from_trail: Vec<PathBuf>,
    /// What the policy is for; several may be given, separated by commas
    #[arg(long = "for", value_name = "PURPOSE", default_value = "apply", value_delimiter = ',')]
    pub(crate) purposes: Vec<Purpose>,
    /// The release of the installer [default: 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    /// Print the management account's policy, where a private link spans two accounts
    #[arg(long)]
    pub(crate) management: bool,
    /// Also allow what the account needs right now, such as correcting drift
    #[arg(long)]
    pub(crate) live: bool,
    /// Also allow reading the caller's own policies and the guardrails, so that verdicts are not unknown
    #[arg(long)]
    pub(crate) with_proof: bool,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum ExportForm {
    Terraform,
    Cloudformation,
    Script,
}

#[derive(Debug, Args)]
pub(crate) struct ExportArgs {
    /// The release of the installer [default: 4.20]
    #[arg(long)]
    pub(crate) release: Option<Release>,
    /// The form to write
    #[arg(long)]
    pub(crate) to: ExportForm,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    #[command(flatten)]
    pub(crate) input: InputArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Authority {
    Iam,
    Rbac,
}

#[derive(Debug, Args)]
pub(crate) struct SimulateArgs {
    /// Whose rules decide
    pub(crate) authority: Authority,
    /// JSON Lines, or - for standard input
    pub(crate) file: PathBuf,
}
