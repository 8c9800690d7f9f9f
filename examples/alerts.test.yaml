scenarios:
  - name: severity 7 gets a ticket
    inputs: {severity: 7}
    expect: {path: [receive, ticket]}
  - name: severity 8 pages
    inputs: {severity: 8}
    expect: {path: [receive, page]}
  - name: a halt beats a goto, so a muted alert never pages
    inputs: {severity: 9, muted: true}
    expect: {path: [receive], state: {message: ""}}
always:
  - {never_both: [ticket, page]}
