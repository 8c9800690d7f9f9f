state_overides: {severity: 5}
