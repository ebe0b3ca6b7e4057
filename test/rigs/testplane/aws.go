package testplane

import (
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/aws"
)

// AWS returns RDS and ElastiCache.
func AWS() *Cloud {
	return &Cloud{
		Name: "aws",
		// Whether a cache with TLS can live in the default VPC is unconfirmed;
		// allowing it lets environments without a network be tested at all.
		Simulate:  providerWith(func(s *sim.Simulator) { aws.Install(s, aws.Options{TLSWithoutSubnetGroup: true}) }),
		Essential: "aws.network",
		Claims:    true, Snapshots: true, CloneLatest: true, CloneAtTime: true, Recreates: true, Labelled: true, RotatesCache: true,
		Settings: func() object.Object {
			settings := object.Object{"provider": "aws"}
			settings.Set("aws.network", awsNetwork("0a", "10.0.0.0/16"))
			return settings
		},
		Move: func(settings object.Object) {
			settings.Set("aws.region", "eu-central-1")
			settings.Set("aws.network", awsNetwork("0b", "10.8.0.0/16"))
			settings.Set("aws.cacheEngine.name", "valkey")
		},
		Kinds: map[string]string{
			"rds-database":           "Instance.rds.aws.m.upbound.io",
			"redis-cache":            "ReplicationGroup.elasticache.aws.m.upbound.io",
			"db-subnets":             "SubnetGroup.rds.aws.m.upbound.io",
			"db-security-group":      "SecurityGroup.ec2.aws.m.upbound.io",
			"db-ingress-638e1131":    "SecurityGroupIngressRule.ec2.aws.m.upbound.io",
			"cache-subnets":          "SubnetGroup.elasticache.aws.m.upbound.io",
			"cache-security-group":   "SecurityGroup.ec2.aws.m.upbound.io",
			"cache-ingress-638e1131": "SecurityGroupIngressRule.ec2.aws.m.upbound.io",
			"connection-secret":      "Secret.",
		},
		Database: Service{
			Key: "rds-database", Type: aws.TypeInstance,
			CloudName: func(composed object.Object) string { return composed.Text("spec.forProvider.identifier") },
			Shape: func(r *sim.Resource) Shape {
				fields := object.Object(r.Fields)
				return Shape{
					Class: fields.Text("instanceClass"), Version: fields.Text("engineVersion"), StorageGiB: fields.Int("allocatedStorage"),
					Redundant: fields.Bool("multiAz"), Protected: fields.Bool("deletionProtection"),
				}
			},
		},
		Cache: Service{
			Key: "redis-cache", Type: aws.TypeReplicationGroup, CloudName: externalName,
			Shape: func(r *sim.Resource) Shape {
				fields := object.Object(r.Fields)
				return Shape{
					Class: fields.Text("nodeType"), Version: fields.Text("engineVersion") + ".0", Nodes: fields.Int("numCacheClusters"),
					Redundant: fields.Bool("automaticFailoverEnabled"),
				}
			},
		},
	}
}

func awsNetwork(id, cidr string) map[string]any {
	return map[string]any{
		"vpcId":        "vpc-" + id + "1b2c3d4e5f67890",
		"subnetIds":    object.ListOf("subnet-"+id+"1b2c3d4e5f60001", "subnet-"+id+"1b2c3d4e5f60002"),
		"allowedCidrs": object.ListOf(cidr),
	}
}
