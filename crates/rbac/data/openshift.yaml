# OpenShift's default ClusterRoles that people hold or bind, for 4.10 to 4.22. They were read from
# openshift/openshift-apiserver, pkg/bootstrappolicy/policy.go; those of the SCCs are from OpenShift's documentation.
#
# A rule is `VERBS on GROUP: RESOURCES`, and may end in `named NAME`. `read` and `write` stand for the usual three and
# five verbs. A group written as `build~` is build.openshift.io and the legacy core group; `core` is the core group.
# `into` names the aggregated roles that take this one in; what goes into view is in edit, and that is in admin.
# `gathers` names the labels that an aggregated role selects. `everyone` binds it to all who are signed in.
system:openshift:aggregate-to-view:
  into: [view]
  rules:
  - "read on build~: builds builds/log buildconfigs buildconfigs/webhooks buildlogs"
  - "view on build.openshift.io: jenkins"
  - "read on apps~: deploymentconfigs deploymentconfigs/scale deploymentconfigs/log deploymentconfigs/status"
  - "read on image~: imagestreams imagestreams/status imagestreamimages imagestreammappings imagestreamtags imagetags"
  - "get on project~: projects"
  - "read on quota~: appliedclusterresourcequotas"
  - "read on route~: routes routes/status"
  - "read on template~: templates templateconfigs processedtemplates templateinstances"
  - "read on core: resourcequotausages"
system:openshift:aggregate-to-edit:
  into: [edit]
  rules:
  - "write on build~: builds buildconfigs buildconfigs/webhooks buildlogs"
  - "create on build~: builds/clone buildconfigs/instantiate buildconfigs/instantiatebinary"
  - "update on build~: builds/details"
  - "edit on build.openshift.io: jenkins"
  - "write on apps~: deploymentconfigs deploymentconfigs/scale"
  - "create on apps~: deploymentconfigrollbacks deploymentconfigs/rollback deploymentconfigs/instantiate"
  - "write on route~: routes"
  - "create on route~: routes/custom-host"
  - "write on template~: templates templateconfigs processedtemplates templateinstances"
  - "read write on networking.k8s.io: networkpolicies"
system:openshift:aggregate-to-admin:
  into: [admin]
  rules:
  - "read on authorization~: rolebindingrestrictions"
  - "create on security~: podsecuritypolicyreviews podsecuritypolicysubjectreviews podsecuritypolicyselfsubjectreviews"
  - "admin on build.openshift.io: jenkins"
  - "patch update delete on project~: projects"
  - "update on route~: routes/status"
registry-viewer:
  into: [view]
  rules:
  - "read on image~: imagestreams imagestreamimages imagestreammappings imagestreamtags imagetags"
  - &pull "get on image~: imagestreams/layers"
  - &namespace "get on core: namespaces"
  - "get on project~: projects"
registry-editor:
  into: [edit]
  rules:
  - &secrets "read write on core: secrets serviceaccounts"
  - &images "read write on image~: imagestreams imagestreams/secrets imagestreamimages imagestreammappings imagestreamtags imagetags"
  - &import "create on image~: imagestreamimports"
  - &push "get update on image~: imagestreams/layers"
  - *namespace
  - "get on project~: projects"
registry-admin:
  into: [admin]
  rules:
  - *secrets
  - *images
  - *import
  - *push
  - *namespace
  - "get delete on project~: projects"
  - "read write on authorization~: roles rolebindings"
  - "read write on rbac.authorization.k8s.io: roles rolebindings"
  - "create on authorization~: localresourceaccessreviews localsubjectaccessreviews resourceaccessreviews subjectaccessreviews subjectrulesreviews"
  - "create on authorization.k8s.io: localsubjectaccessreviews"
system:image-puller: {rules: [*pull]}
system:image-pusher: {rules: [*push]}
system:image-builder:
  into: [edit]
  rules: [*push, "create on image~: imagestreams", "update on build~: builds/details", "get on build~: builds"]
system:image-auditor: {rules: ["read patch update on image~: images"]}
system:image-signer: {rules: [*pull, "get on image~: images", "create delete on image~: imagesignatures"]}
# From 4.13 on another operator makes this role, and what it holds there was not read.
system:deployer:
  until: 12
  rules:
  - "read update delete on core: replicationcontrollers"
  - "get update on core: replicationcontrollers/scale"
  - "read create on core: pods"
  - "get on core: pods/log"
  - "create list on core: events"
  - "create update on image~: imagestreamtags imagetags"
cluster-reader:
  gathers: [rbac.authorization.k8s.io/aggregate-to-cluster-reader, rbac.authorization.k8s.io/aggregate-to-view]
system:openshift:aggregate-to-cluster-reader:
  into: [cluster-reader]
  rules:
  - "read on core: componentstatuses nodes nodes/status persistentvolumes persistentvolumes/status persistentvolumeclaims/status pods/binding pods/eviction podtemplates services/status"
  - "get on core: nodes/metrics nodes/spec"
  - "get create on core: nodes/stats"
  - "read on admissionregistration.k8s.io: mutatingwebhookconfigurations validatingwebhookconfigurations"
  - "read on apiextensions.k8s.io: customresourcedefinitions customresourcedefinitions/status"
  - "read on apiregistration.k8s.io: apiservices apiservices/status"
  - "read on certificates.k8s.io: certificatesigningrequests certificatesigningrequests/approval certificatesigningrequests/status"
  - "read on coordination.k8s.io: leases"
  - "read on events.k8s.io: events"
  - "read on node.k8s.io: runtimeclasses"
  - "read on policy: podsecuritypolicies"
  - "read on rbac.authorization.k8s.io: roles rolebindings clusterroles clusterrolebindings"
  - "read on scheduling.k8s.io: priorityclasses"
  - "read on storage.k8s.io: csidrivers csinodes storageclasses volumeattachments volumeattachments/status"
  - "create on authentication.k8s.io: tokenreviews"
  - "create on authorization.k8s.io: localsubjectaccessreviews selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews"
  - "read on authorization~: roles rolebindings clusterroles clusterrolebindings rolebindingrestrictions"
  - "create on authorization~: localresourceaccessreviews localsubjectaccessreviews resourceaccessreviews selfsubjectrulesreviews subjectaccessreviews subjectrulesreviews"
  - "read on build~: builds/details"
  - "read on image~: images imagesignatures"
  - "read on network~: clusternetworks egressnetworkpolicies hostsubnets netnamespaces"
  - "read on oauth~: oauthclientauthorizations"
  - "read on project~: projects projectrequests"
  - "read on quota~: clusterresourcequotas clusterresourcequotas/status"
  - "read on security~: securitycontextconstraints"
  - "read on security.openshift.io: rangeallocations"
  - "create on security~: podsecuritypolicyreviews podsecuritypolicysubjectreviews podsecuritypolicyselfsubjectreviews"
  - "read on template~: brokertemplateinstances templateinstances/status"
  - "read on user~: groups identities useridentitymappings users"
  - "get on url: *"
storage-admin: {gathers: [storage.openshift.io/aggregate-to-storage-admin]}
system:openshift:aggregate-to-storage-admin:
  labels: [storage.openshift.io/aggregate-to-storage-admin]
  rules:
  - "read write on core: persistentvolumes"
  - "read write on storage.k8s.io: storageclasses"
  - "read on core: events persistentvolumeclaims pods"
basic-user: {gathers: [authorization.openshift.io/aggregate-to-basic-user], everyone: true}
system:openshift:aggregate-to-basic-user:
  labels: [authorization.openshift.io/aggregate-to-basic-user]
  rules:
  - "get on user~: users named ~"
  - "list on project~: projectrequests"
  - "list watch on project~: projects"
  - "get list on authorization~: clusterroles"
  - "read on rbac.authorization.k8s.io: clusterroles"
  - "get list on storage.k8s.io: storageclasses"
  - &own-rules "create on authorization~: selfsubjectrulesreviews"
  - &own-access "create on authorization.k8s.io: selfsubjectaccessreviews"
self-access-reviewer: {everyone: true, rules: [*own-rules, *own-access]}
self-provisioner: {rules: ["create on project~: projectrequests"]}
sudoer:
  rules: ["impersonate on user~: users systemusers named system:admin", "impersonate on user~: groups systemgroups named system:masters"]
system:webhook: {everyone: true, rules: ["get create on build~: buildconfigs/webhooks"]}
system:oauth-token-deleter: {everyone: true, rules: ["delete on oauth~: oauthaccesstokens oauthauthorizetokens"]}
system:build-strategy-docker: {everyone: true, rules: ["create on build~: builds/docker builds/optimizeddocker"]}
system:build-strategy-source: {everyone: true, rules: ["create on build~: builds/source"]}
system:build-strategy-jenkinspipeline: {everyone: true, rules: ["create on build~: builds/jenkinspipeline"]}
system:build-strategy-custom: {rules: ["create on build~: builds/custom"]}
system:openshift:scc:anyuid: {rules: ["use on security.openshift.io: securitycontextconstraints named anyuid"]}
system:openshift:scc:hostaccess: {rules: ["use on security.openshift.io: securitycontextconstraints named hostaccess"]}
system:openshift:scc:hostnetwork: {rules: ["use on security.openshift.io: securitycontextconstraints named hostnetwork"]}
system:openshift:scc:hostnetwork-v2: {since: 11, rules: ["use on security.openshift.io: securitycontextconstraints named hostnetwork-v2"]}
system:openshift:scc:nonroot: {rules: ["use on security.openshift.io: securitycontextconstraints named nonroot"]}
system:openshift:scc:nonroot-v2: {since: 11, rules: ["use on security.openshift.io: securitycontextconstraints named nonroot-v2"]}
system:openshift:scc:privileged: {rules: ["use on security.openshift.io: securitycontextconstraints named privileged"]}
system:openshift:scc:restricted: {rules: ["use on security.openshift.io: securitycontextconstraints named restricted"]}
system:openshift:scc:restricted-v2: {since: 11, everyone: true, rules: ["use on security.openshift.io: securitycontextconstraints named restricted-v2"]}
