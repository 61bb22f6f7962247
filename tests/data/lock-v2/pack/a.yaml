- rule_id: AG-001
  name: Shell
  message: Agents may not start a shell.
  verdict: BLOCK
  when: {field: action.name, equals: shell}
