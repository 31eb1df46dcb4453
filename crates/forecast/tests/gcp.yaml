baseDomain: example.com
metadata: {name: a}
compute: [{name: worker, platform: {gcp: {serviceAccount: brought@own.iam.gserviceaccount.com}}}]
platform: {gcp: {region: us-east1, projectID: own, networkProjectID: host}}
