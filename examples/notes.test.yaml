scenarios:
  - name: a task is filed as one
    inputs: {note: "todo: renew the certificate"}
    expect: {path: [sort, save-task, read-back]}
  - name: anything else is a note
    expect: {path: [sort, save-note, read-back]}
  - name: a full disk fails the run
    fixtures: {save-note: {$error: No space left on device}}
    expect: {error: No space left, avoids: [read-back]}
always:
  - {never_both: [save-task, save-note]}
