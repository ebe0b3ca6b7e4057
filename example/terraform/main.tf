terraform {
  required_providers {
    appenv = { source = "acme/appenv" }
  }
}

# The server and the token come from APPENV_URL and APPENV_TOKEN.
provider "appenv" {}

resource "appenv_environment" "shop" {
  name    = "shop"
  team    = "payments"
  db_size = "small"
}

ephemeral "appenv_connection" "shop" {
  id = appenv_environment.shop.id
}

resource "terraform_data" "schema" {
  triggers_replace = appenv_environment.shop.uid

  provisioner "local-exec" {
    command     = "psql --command 'create table if not exists products (name text)'"
    environment = ephemeral.appenv_connection.shop.values
  }
}

output "database" {
  value = appenv_environment.shop.db_endpoint
}
