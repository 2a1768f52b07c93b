x-base: &base {count: 5, controlBehavior: pacing}
flow:
  - <<: *base
    resource: 'a' # a comment
    dryRun: yes
  - {resource: 007, count: 1e3, limitApp: ~}
authority:
  - resource: >-
      b
    limitApp: [o, "p"]
