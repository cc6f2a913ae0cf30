// Package queues has, in its folders, the ways to use nats.go and kafka-go that `gosight topics` must find.
//
// A comment that starts with "topic:" lists the rows of its line, separated by semicolons. A row is an action and a
// topic, then any "in GROUP", any "to HANDLERS", and "possible" if it is not exact. A handler that ends in ".func" is a
// function literal. The comments are model-labelled, from the libraries' sources.
package queues
