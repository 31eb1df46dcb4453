why: >-
  The event ListParts is authorised as s3:ListMultipartUploadParts (Amazon S3 User Guide, "Required permissions for
  Amazon S3 API operations"). The replay judges it under that action.
args: [audit, trail.json, --scp, scp.json]
exit: [0, 1]
shows:
- [^(error|warning), 's3:ListMultipartUploadParts']
