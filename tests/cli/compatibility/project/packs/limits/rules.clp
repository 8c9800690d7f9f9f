(defrule too-severe
  (state (severity ?n&:(> ?n 9)))
  =>
  (assert (bosun.violation (severity "halt") (reason "too severe"))))
