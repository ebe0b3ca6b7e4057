// Package azure puts the flexible server and Managed Redis under the real
// azurerm provider, with a stand-in for Resource Manager.
package azure

import (
	"strings"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/fidelity"
	"github.com/acme/function-appenv/test/fidelity/upjet"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/azure"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

const (
	// account serves as the subscription, the tenant and the client.
	account = "00000000-0000-4000-8000-000000000000"
	groups  = "/subscriptions/" + account + "/resourceGroups/"
)

// Cloud returns Azure, with the kinds as provider-upjet-azure v2.7.0 has them.
func Cloud() *fidelity.Cloud {
	return &fidelity.Cloud{
		Simulated: withoutBurstableSizes(), Program: "terraform-provider-azurerm", Configure: configure, NewStandIn: newStandIn, Transient: transient,
		Kinds: map[string]upjet.Kind{
			azure.TypeResourceGroup: {
				Resource: "azurerm_resource_group", NameArgument: "name",
				ID: func(name string, _ upjet.Object) string { return groups + name },
			},
			azure.TypeFlexibleServer: {Resource: "azurerm_postgresql_flexible_server", NameArgument: "name", ID: inGroup(typeServer), Details: serverDetails},
			azure.TypeFlexibleServerDatabase: {
				Resource: "azurerm_postgresql_flexible_server_database", NameArgument: "name",
				ID: func(name string, arguments upjet.Object) string {
					return sim.Str(arguments, "server_id") + "/databases/" + name
				},
			},
			azure.TypeFlexibleServerConfiguration: {Resource: "azurerm_postgresql_flexible_server_configuration"},
			azure.TypeFlexibleServerBackup:        {Resource: "azurerm_postgresql_flexible_server_backup"},
			azure.TypeManagedRedis:                {Resource: "azurerm_managed_redis", NameArgument: "name", ID: inGroup(typeCache)},
			azure.TypePrivateEndpoint:             {Resource: "azurerm_private_endpoint", NameArgument: "name", ID: inGroup(typeEndpoint)},
		},
	}
}

// withoutBurstableSizes lets the shared story run every size on prod. Azure's
// own scenes use the default sizes.
func withoutBurstableSizes() *testplane.Cloud {
	cloud := testplane.Azure()
	cloud.Settings = func() object.Object {
		settings := testplane.Azure().Settings()
		settings.Set("azure.dbSizes.small.sku", "GP_Standard_D2ds_v4")
		settings.Set("azure.dbSizes.medium.sku", "GP_Standard_D2ds_v5")
		return settings
	}
	return cloud
}

func configure(at fidelity.Endpoint) (arguments map[string]any, env []string) {
	return map[string]any{
			"features":      []any{map[string]any{}},
			"metadata_host": at.HTTPS, "use_cli": false, "use_msi": false, "use_oidc": false,
			"subscription_id": account, "tenant_id": account, "client_id": account, "client_secret": "made-up",
			"resource_provider_registrations": "none",
		}, []string{
			"GO_AZURE_SDK_SKIP_POLLING_DELAY=true",
			// These would ask for the subscription's regions and resource providers.
			"ARM_PROVIDER_ENHANCED_VALIDATION_LOCATIONS=false", "ARM_PROVIDER_ENHANCED_VALIDATION_RESOURCE_PROVIDERS=false",
		}
}

// transient recognises an attempt that came before its group existed, before its
// replicas had gone, or before the function had seen where the standby is. If
// that never mends, the difference remains, and fails the test.
func transient(message string) bool {
	return strings.Contains(message, "ResourceGroupNotFound") || strings.Contains(message, "must be deleted first") ||
		strings.Contains(message, "an existing `high_availability.0.standby_availability_zone`")
}

func inGroup(resourceType string) func(string, upjet.Object) string {
	return func(name string, arguments upjet.Object) string {
		return groups + sim.Str(arguments, "resource_group_name") + "/providers/" + resourceType + "/" + name
	}
}

func serverDetails(state upjet.Object) map[string]string {
	details := map[string]string{
		"endpoint": sim.Str(state, "fqdn"), "port": "5432",
		"username": sim.Str(state, "administrator_login") + "@" + sim.Str(state, "name"),
	}
	if password, set := state["administrator_password"].(string); set {
		details["password"] = password
	}
	return details
}
