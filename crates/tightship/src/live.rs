//! The connections to the user's account and cluster.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tightship_call::{Reply, Session, Target, params};
use tightship_cloud::aws::{Aws, Endpoints, Identity, sign_in};
use tightship_cloud::rest::{Azure, Gcp, Rest};
use tightship_cloud::{Client, Clouds, Kubernetes, Patience};
use tightship_iam::Arn;
use tightship_inputs::{Cluster, Platform};
use tightship_source::{Finding, Rule, Span};

use crate::cli::AwsArgs;
use crate::report::Stop;

#[derive(Debug)]
pub(crate) struct Live {
    pub(crate) client: Client<Clouds>,
    pub(crate) aws: Option<SignedIn>,
    /// Those of the clusters' account.
    endpoints: Endpoints,
}

/// Who acts in AWS.
#[derive(Clone, Debug)]
pub(crate) struct SignedIn {
    /// Whom the proof is about: `--caller`, or else the holder of the credentials.
    pub(crate) caller: Arn,
    pub(crate) holder: Arn,
    /// Who acts in the management account, if that has credentials of its own.
    pub(crate) manager: Option<Arn>,
    /// The inputs' region, or else the environment's.
    pub(crate) region: String,
}

fn ask_for_code(device: &str) -> std::io::Result<String> {
    rpassword::prompt_password(format!("Enter the MFA code for {}: ", device.escape_debug()))
}

impl Live {
    /// A connection to nothing yet.
    pub(crate) fn new(args: &AwsArgs) -> Live {
        Live {
            client: Client::new(Clouds::default(), Patience { timeout: Duration::from_secs(args.timeout.into()) }),
            aws: None,
            endpoints: Endpoints::default(),
        }
    }

    /// Sends each call to the `serviceEndpoints` that these clusters give for it. Call it before [`Live::join_aws`].
    pub(crate) fn use_endpoints_of(&mut self, clusters: &[Cluster]) -> Result<(), Finding> {
        for (cluster, config) in clusters.iter().filter_map(|cluster| Some((cluster, cluster.spec.config()?))) {
            for each in &config.service_endpoints {
                let region = cluster.target.partition().region_for(&each.name, &cluster.target.region).to_owned();
                if *self.endpoints.0.entry((each.name.clone(), region)).or_insert(each.url.value.clone())
                    != each.url.value
                {
                    let finding =
                        Finding::input(format!("there is another endpoint for `{}`", each.name), each.url.span);
                    return Err(finding.help("keep one, or choose one cluster with `--only`").unquoted());
                }
            }
        }
        Ok(())
    }

    pub(crate) async fn join_cluster(&mut self) -> Result<(), Stop> {
        self.client.transport.kubernetes = Some(Kubernetes::new().await?);
        Ok(())
    }

    /// Connects to Azure and GCP, if a cluster is there. Returns the object id of Azure's caller, if that can be known.
    pub(crate) async fn join_others(&mut self, clusters: &[Cluster]) -> Result<Option<String>, Stop> {
        let (transport, mut azure_cloud) = (&mut self.client.transport, None);
        for (cluster, config) in clusters.iter().filter_map(|cluster| Some((cluster, cluster.spec.config()?))) {
            match &config.platform {
                Platform::Azure { cloud, .. } if *azure_cloud.get_or_insert(cloud) != cloud => {
                    let finding =
                        Finding::input("a live run takes the clusters of one Azure cloud at a time", config.name.span);
                    return Err(finding.help("choose one with `--only InstallConfig/NAME`").into());
                }
                Platform::Azure { .. } => cluster.named_subscription().map(drop)?,
                Platform::Gcp { .. } if transport.gcp.is_none() => transport.gcp = Some(Rest::new(Gcp::new()?)?),
                Platform::Gcp { .. } | Platform::Aws => {}
            }
        }
        let Some(cloud) = azure_cloud else { return Ok(None) };
        Ok(transport.azure.insert(Rest::new(Azure::new(cloud)?)?).vendor.principal().await?)
    }

    /// Finds the credentials, and asks AWS whose they are.
    pub(crate) async fn join_aws(
        &mut self,
        args: &AwsArgs,
        region: Option<&str>,
        findings: &mut Vec<Finding>,
    ) -> Result<&SignedIn, Stop> {
        let profiles =
            [&args.cluster_profile, &args.management_profile].map(|own| own.as_ref().or(args.profile.as_ref()));
        let signed_in = async |profile: Option<&String>, endpoints| {
            let identity = sign_in(profile.map(String::as_str), region, endpoints, ask_for_code).await;
            identity.map_err(|failure| Finding::input(failure.message, Span::NOWHERE))
        };
        let assuming = |identity: &Arc<Identity>, role: &Option<Arn>| {
            role.as_ref().map_or_else(|| Arc::clone(identity), |role| identity.assuming(role))
        };
        let main = signed_in(profiles[0], self.endpoints.clone()).await?;
        let region = main.region().to_owned();
        let mut identities = BTreeMap::from([(Session::Main, assuming(&main, &args.cluster_role))]);
        if args.has_two_sides() {
            // One profile signs in once, since an MFA code cannot be used twice.
            let management =
                if profiles[0] == profiles[1] { main } else { signed_in(profiles[1], Endpoints::default()).await? };
            identities.insert(Session::Management, assuming(&management, &args.management_role));
        }
        self.client.transport.aws = Some(Aws::new(identities));
        let holder = self.whose(Session::Main, &region).await?;
        let manager = if args.has_two_sides() { Some(self.whose(Session::Management, &region).await?) } else { None };
        let caller = args.caller.as_ref().unwrap_or(&holder).clone();
        if caller.account() != holder.account() {
            let message = format!(
                "`--caller` is in account {}, but the credentials are for account {}",
                caller.account(),
                holder.account()
            );
            return Err(Finding::input(message, Span::NOWHERE)
                .note(format!("the credentials are `{holder}`'s"))
                .into());
        }
        if !caller.same_principal(&holder) {
            let message = format!("the proof is about `{caller}`, but the calls are made as `{holder}`");
            findings.push(Finding::new(Rule::CallerMismatch, message, Span::NOWHERE));
        }
        Ok(self.aws.insert(SignedIn { caller, holder, manager, region }))
    }

    async fn whose(&self, session: Session, region: &str) -> Result<Arn, Stop> {
        let reply = self
            .client
            .read(&Target::aws(session, "", region).call("sts:GetCallerIdentity", params! {}))
            .await
            .map_err(|failure| {
                Finding::new(Rule::CallFailed, "cannot find out whose the AWS credentials are", Span::NOWHERE)
                    .note(failure.message)
                    .help("set credentials as for the AWS CLI; `plan --offline` needs none")
            })?;
        reply.text("Arn").parse().map_err(|_| Stop::unfinished("STS did not say whose the credentials are"))
    }
}
