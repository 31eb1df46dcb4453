- id: tightship
  name: tightship check
  description: Forecasts what the guardrails would refuse. Give the inputs and flags as `args`.
  entry: tightship check
  language: system
  # A config is judged together with its Settings and guardrails, whichever of them changed.
  pass_filenames: false
  args: [., --strict]
  files: (?i)\.(ya?ml|json|ini)$|(^|/)(hosts|inventory)$
