scenarios:
  - name: an approved plan is applied
    fixtures: {propose: {answer: "Copy, then switch."}, approve: approved}
    expect: {status: done, state: {approved_plan: "Copy, then switch."}}
  - name: a rejected plan is not
    fixtures: {propose: {answer: Drop every table.}, approve: rejected}
    expect: {status: cancelled, path: [propose, approve], state: {approved_plan: ""}}
always:
  - {visit: approve, before: apply}
