name: shop
image: ""
# The environment's connection Secret.
secretName: ""
# The volume claim for uploads.
uploadsClaim: ""
greeting: Welcome
