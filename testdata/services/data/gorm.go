package data

import "gorm.io/gorm"

// Product is stored in products, by gorm's naming rule.
type Product struct {
	gorm.Model
	Code  string `gorm:"uniqueIndex"`
	Price int
}

// ProductCategory is stored in product_categories, by gorm's naming rule.
type ProductCategory struct {
	ID   uint
	Name string
}

// Stock names its own table.
type Stock struct {
	ProductID uint `gorm:"column:product_id"`
	Units     int
}

func (Stock) TableName() string { return "inventory" }

func Migrate(db *gorm.DB) error {
	return db.AutoMigrate(&Product{}, &ProductCategory{}, &Stock{})
}

func TopPrice(db *gorm.DB) (price int, err error) {
	err = db.Raw("SELECT max(price) FROM products WHERE price > ?", 0).Scan(&price).Error
	return price, err
}

func ClearStock(db *gorm.DB) error {
	return db.Exec("UPDATE inventory SET units = 0").Error
}

func ProductByCode(db *gorm.DB, code string) (p Product, err error) {
	err = db.Where("code = ?", code).First(&p).Error
	return p, err
}

func AddCategory(db *gorm.DB, name string) error {
	return db.Create(&ProductCategory{Name: name}).Error
}

func Restock(db *gorm.DB, id uint, units int) error {
	return db.Model(&Stock{}).Where("product_id = ?", id).Updates(map[string]any{"units": units}).Error
}

func ArchivedProducts(db *gorm.DB) (all []Product, err error) {
	err = db.Table("archived_products").Order("code").Find(&all).Error
	return all, err
}

func DropProduct(db *gorm.DB, id uint) error {
	return db.Delete(&Product{}, id).Error
}
