# Each recording: who made the calls, the inputs that describe the same cluster, and the program's repository and commit.
# The programs' own AWS code ran against an emulator on loopback, given cluster objects written to be like the real ones.
# Ids and random suffixes are renumbered. Bodies and long policies are replaced by their size, and checksums are left out.

# `ccoctl aws create-all --name demo` for six requests, then `delete`. The account has one unrelated role.
ccoctl-public: {actor: ccoctl, inputs: [install-config-manual, settings-ccoctl-public], program: openshift/cloud-credential-operator, commit: b187feee66f4ce0f992059b21a97a2ae88e4cdd9}

# `ccoctl aws create-all --name demo --permissions-boundary-arn arn:aws:iam::111122223333:policy/boundary` for six requests, then `delete`. The account has one unrelated role.
ccoctl-public-boundary: {actor: ccoctl, inputs: [install-config-manual, settings-ccoctl-public-boundary], program: openshift/cloud-credential-operator, commit: b187feee66f4ce0f992059b21a97a2ae88e4cdd9}

# `ccoctl aws create-all --name demo --create-private-s3-bucket` for six requests, then `delete`. The account has one unrelated role.
ccoctl-private: {actor: ccoctl, inputs: [install-config-manual, settings-ccoctl-private], program: openshift/cloud-credential-operator, commit: b187feee66f4ce0f992059b21a97a2ae88e4cdd9}

# `ccoctl aws create-all --name demo --create-private-s3-bucket --permissions-boundary-arn arn:aws:iam::111122223333:policy/boundary` for six requests, then `delete`. The account has one unrelated role.
ccoctl-private-boundary: {actor: ccoctl, inputs: [install-config-manual, settings-ccoctl-private-boundary], program: openshift/cloud-credential-operator, commit: b187feee66f4ce0f992059b21a97a2ae88e4cdd9}
