module gosight/helper

go 1.25.0

require golang.org/x/tools v0.49.0

require (
	golang.org/x/exp v0.0.0-20260727155853-b88d891fe743
	golang.org/x/sync v0.22.0
)
