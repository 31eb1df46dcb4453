why: >-
  The built-in policy "Require a tag on resource groups" refuses the installer's first call, as `userTags` lacks the tag
  (Azure/ARO-RP issue 359; the definition's id is in Azure/azure-monitor-baseline-alerts issue 906). The finding names
  the tag or the group's creation.
args: [check, install-config.yaml, settings.yaml, snapshot.json]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)data-class|resourceGroups/write']
