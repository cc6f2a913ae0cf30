package main

import (
	"strings"

	"github.com/spf13/viper"
)

type Limits struct {
	Burst string `mapstructure:"max-burst"`
}

type Config struct {
	Limits `mapstructure:",squash"`
	Title  string
	Server struct {
		Address string `mapstructure:"listen_address"`
	}
	Skipped int `mapstructure:"-"`
}

type Metrics struct{ Path string }

func fromViper() []any {
	v := viper.New()
	v.SetConfigName("settings")
	v.AddConfigPath(".")
	v.SetEnvPrefix("app")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_", "-", "_"))
	v.AutomaticEnv()
	must(v.ReadInConfig())

	var (
		config  Config
		metrics Metrics
	)
	must(v.Unmarshal(&config))
	must(v.UnmarshalKey("metrics", &metrics))
	pool := v.Sub("database").Sub("pool")

	// The package's own registry has neither the prefix nor AutomaticEnv.
	must(viper.BindEnv("license", "LICENSE_KEY"))
	must(viper.BindEnv("edition"))
	return []any{config, metrics, pool.GetString("size"), viper.GetString("license"), viper.GetString("edition")}
}
