id: limits
version: "1.0"
