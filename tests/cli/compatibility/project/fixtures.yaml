add: {}
sort: {verdict: routine}
page: {}
