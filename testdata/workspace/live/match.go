package main

import "github.com/nats-io/nats.go"

// deliveries publishes once to each subject, and returns the subjects that each pattern's subscription got.
func deliveries(url string, subjects, patterns []string) map[string][]string {
	publisher := must(nats.Connect(url))
	defer publisher.Close()
	got := map[string][]string{}
	for _, pattern := range patterns {
		got[pattern] = received(url, pattern, func() {
			for _, subject := range subjects {
				check(publisher.Publish(subject, nil))
			}
			check(publisher.Flush())
		})
	}
	return got
}

// received returns the subjects of the messages that a subscription gets while publish runs. It has a connection of its
// own, since a pattern that the server refuses ends the connection.
func received(url, pattern string, publish func()) []string {
	subjects := []string{}
	conn := must(nats.Connect(url, nats.NoReconnect()))
	defer conn.Close()
	messages := make(chan *nats.Msg, 1024)
	if _, err := conn.ChanSubscribe(pattern, messages); err != nil || conn.Flush() != nil {
		return subjects
	}
	publish()
	// The server answers a flush after the messages that it has queued for the connection.
	check(conn.Flush())
	for len(messages) > 0 {
		subjects = append(subjects, (<-messages).Subject)
	}
	return subjects
}
