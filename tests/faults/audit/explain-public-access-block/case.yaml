why: >-
  The message blames S3's public access block, which no Allow changes (Amazon S3 API reference, PutPublicAccessBlock;
  the wording is as in public reports). The finding names the block.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), 's3:PutBucketPolicy', '(?i)public']
