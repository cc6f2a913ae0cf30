package data

import "github.com/spf13/viper"

const poolSizeKey = "database.pool_size"

func DatabaseURL() string { return viper.GetString("database.url") }

func PoolSize(v *viper.Viper) int { return v.GetInt(poolSizeKey) }

func BindSettings(v *viper.Viper) error {
	if err := viper.BindEnv("database.url", "DATABASE_URL"); err != nil {
		return err
	}
	return v.BindEnv("port")
}
