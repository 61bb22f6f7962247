"""`review`: comparing the inventories of two trees."""
