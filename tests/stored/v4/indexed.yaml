meta: {name: indexed, order: any}
steps:
  - {match: {argv: [ship, '{{ .regex "^item-1-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-1}}
  - {match: {argv: [ship, '{{ .regex "^item-2-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-2}}
  - {match: {argv: [ship, '{{ .regex "^item-3-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-3}}
  - {match: {argv: [ship, '{{ .regex "^item-4-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-4}}
  - {match: {argv: [ship, '{{ .regex "^item-5-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-5}}
  - {match: {argv: [ship, '{{ .regex "^item-6-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-6}}
  - {match: {argv: [ship, '{{ .regex "^item-7-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-7}}
  - {match: {argv: [ship, '{{ .regex "^item-8-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-8}}
  - {match: {argv: [ship, '{{ .regex "^item-9-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-9}}
  - {match: {argv: [ship, '{{ .regex "^item-10-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-10}}
  - {match: {argv: [ship, '{{ .regex "^item-11-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-11}}
  - {match: {argv: [ship, '{{ .regex "^item-12-" }}']}, calls: {min: 0, max: 1}, respond: {stdout: step-12}}
stubs:
  - {match: {argv: [ship, get, '1']}, respond: {stdout: stub-1}}
  - {match: {argv: [ship, get, '2']}, respond: {stdout: stub-2}}
  - {match: {argv: [ship, get, '3']}, respond: {stdout: stub-3}}
  - {match: {argv: [ship, get, '4']}, respond: {stdout: stub-4}}
  - {match: {argv: [ship, get, '5']}, respond: {stdout: stub-5}}
  - {match: {argv: [ship, get, '6']}, respond: {stdout: stub-6}}
  - {match: {argv: [ship, get, '7']}, respond: {stdout: stub-7}}
  - {match: {argv: [ship, get, '8']}, respond: {stdout: stub-8}}
  - {match: {argv: [ship, get, '9']}, respond: {stdout: stub-9}}
  - {match: {argv: [ship, get, '10']}, respond: {stdout: stub-10}}
  - {match: {argv: [ship, get, '11']}, respond: {stdout: stub-11}}
  - {match: {argv: [ship, get, '12']}, respond: {stdout: stub-12}}
