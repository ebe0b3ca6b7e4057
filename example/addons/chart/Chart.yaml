apiVersion: v2
name: shop
version: 1.0.0
description: The example application's server
