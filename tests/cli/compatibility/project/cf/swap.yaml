node_output_overrides: {sort: {verdict: routine}}
