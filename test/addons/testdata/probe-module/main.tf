terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "name" { type = string }
variable "namespace" { default = "payments" }
variable "text" { default = "" }
variable "script" { default = "true" }

resource "terraform_data" "first" {
  input = "hidden-${var.name}"
  provisioner "local-exec" { command = var.script }
}

resource "kubernetes_config_map_v1" "probe" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  data       = { text = var.text }
  depends_on = [terraform_data.first]
}

output "id" { value = terraform_data.first.id }

output "password" {
  value     = terraform_data.first.output
  sensitive = true
}
