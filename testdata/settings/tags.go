package main

import (
	"context"

	"github.com/caarlos0/env/v11"
	"github.com/ilyakaznacheev/cleanenv"
	kelsey "github.com/kelseyhightower/envconfig"
	sethvargo "github.com/sethvargo/go-envconfig"
)

type Database struct {
	Host string `env:"HOST"`
	User string `env:"USER,required"`
}

type Shop struct {
	Name    string   `env:"NAME" envDefault:"shop"`
	Primary Database `envPrefix:"PRIMARY_"`
	Replica Database `envPrefix:"REPLICA_"`
	Cache   struct {
		URL string `env:"URL"`
	} `envPrefix:"CACHE_"`
	Skipped int `env:"-"`
}

type Untagged struct {
	HTTPAddress string
	APIKeyID    string
}

type Generic struct {
	Region string `env:"REGION"`
}

type Logging struct{ Level string }

type endpoint struct{ Address string }

func (e *endpoint) Decode(value string) error {
	e.Address = value
	return nil
}

type Worker struct {
	Logging
	QueueName   string
	RetryAPIURL string `split_words:"true"`
	Token       string `envconfig:"access_token"`
	Store       *struct{ Bucket string }
	Tracing     Logging `envconfig:"trace"`
	Upstream    endpoint
	Ignored     int `ignored:"true"`
	private     int
}

type Mailer struct {
	From   string    `env:"FROM, default=nobody"`
	Server *Database `env:", prefix=SMTP_"`
}

type Cleaner struct {
	Period  string  `env:"CLEAN_PERIOD" env-default:"1h"`
	Archive Archive `env-prefix:"ARCHIVE_"`
}

type Archive struct {
	Host string `env:"HOST"`
}

func load(prefix string, target any) { must(kelsey.Process(prefix, target)) }

func fromTags() []any {
	var (
		shop     Shop
		untagged Untagged
		worker   Worker
		logging  Logging
		mailer   Mailer
		cleaner  Cleaner
	)
	must(env.ParseWithOptions(&shop, env.Options{Prefix: "SHOP_"}))
	loadUntagged(&untagged)
	generic, err := env.ParseAs[Generic]()
	must(err)
	load("worker", &worker)
	load("audit", &logging)
	must(sethvargo.ProcessWith(context.Background(), &sethvargo.Config{
		Target:   &mailer,
		Lookuper: sethvargo.MultiLookuper(sethvargo.MapLookuper(nil), sethvargo.PrefixLookuper("MAIL_", sethvargo.OsLookuper())),
	}))
	must(cleanenv.ReadEnv(&cleaner))
	return []any{shop, untagged, generic, worker, logging, mailer, cleaner}
}

func loadUntagged(target *Untagged) {
	must(env.ParseWithOptions(target, env.Options{UseFieldNameByDefault: true}))
}
