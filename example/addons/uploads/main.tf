# A volume for the shop's uploads. In a cloud, this might be a bucket.

terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "namespace" { type = string }
variable "environment" { type = string }
variable "sizeGiB" { type = number }

resource "kubernetes_persistent_volume_claim_v1" "uploads" {
  metadata {
    namespace     = var.namespace
    generate_name = "${var.environment}-uploads-"
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "${var.sizeGiB}Gi" }
    }
  }
  # It is bound once a pod uses it.
  wait_until_bound = false
}

output "claim" { value = kubernetes_persistent_volume_claim_v1.uploads.metadata[0].name }
