package export

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/acme/function-appenv/internal/object"
)

const (
	resourceType = "appenv_environment"
	// ProviderSource is the address under which the provider is installed.
	ProviderSource = "acme/appenv"
)

// Terraform returns configuration for the appenv provider, which imports the environment.
func Terraform(s Source) (Files, error) {
	m := s.Manifest
	namespace := cmp.Or(m.Namespace(), strings.ToLower(m.Text("spec.parameters.team")))
	label := strings.NewReplacer(".", "_", "-", "_").Replace(m.Name())
	if label[0] <= '9' {
		label = "env_" + label
	}

	main := hclwrite.NewEmptyFile()
	providers := main.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("required_providers", nil).Body()
	providers.SetAttributeValue("appenv", cty.ObjectVal(map[string]cty.Value{"source": cty.StringVal(ProviderSource)}))
	main.Body().AppendNewline()
	resource := main.Body().AppendNewBlock("resource", []string{resourceType, label}).Body()
	resource.SetAttributeValue("name", cty.StringVal(m.Name()))
	if resource.SetAttributeValue("namespace", cty.StringVal(namespace)); s.Cloud != "" {
		resource.SetAttributeValue("cloud", cty.StringVal(s.Cloud))
	}
	resource.AppendNewline()
	parameters := m.Child("spec.parameters")
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		resource.SetAttributeRaw(Attribute(name), expression(name, parameters[name]))
	}

	imports := hclwrite.NewEmptyFile()
	block := imports.Body().AppendNewBlock("import", nil).Body()
	block.SetAttributeTraversal("to", hcl.Traversal{hcl.TraverseRoot{Name: resourceType}, hcl.TraverseAttr{Name: label}})
	block.SetAttributeValue("id", cty.StringVal(namespace+"/"+m.Name()))
	const advice = "# Delete this file if the environment does not exist yet.\n"
	return Files{"main.tf": hclwrite.Format(main.Bytes()), "imports.tf": append([]byte(advice), imports.Bytes()...)}, nil
}

var wordStart = regexp.MustCompile(`[A-Z]`)

// Attribute returns a parameter's name in Terraform, such as db_storage_gib.
func Attribute(parameter string) string {
	return strings.ToLower(wordStart.ReplaceAllString(strings.ReplaceAll(parameter, "GiB", "Gib"), "_$0"))
}

// expression renames a block's fields, and leaves add-ons' names and values as they are.
func expression(parameter string, value any) hclwrite.Tokens {
	switch fields := object.From(value); {
	case parameter == "addons":
		return objectOf(fields, asItIs, func(_ string, addon any) hclwrite.Tokens { return objectOf(object.From(addon), Attribute, addonField) })
	case fields != nil:
		return objectOf(fields, Attribute, expression)
	}
	return literal(value)
}

func asItIs(name string) string { return name }

// addonField passes values as JSON, since each entry has a type of its own.
func addonField(name string, value any) hclwrite.Tokens {
	if name == "values" {
		return hclwrite.TokensForFunctionCall("jsonencode", literal(value))
	}
	return literal(value)
}

func objectOf(fields map[string]any, rename func(string) string, write func(string, any) hclwrite.Tokens) hclwrite.Tokens {
	var attributes []hclwrite.ObjectAttrTokens
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		key := hclwrite.TokensForIdentifier(rename(name))
		if name == "for" || !hclsyntax.ValidIdentifier(name) { // A bare for would start a loop.
			key = literal(name)
		}
		attributes = append(attributes, hclwrite.ObjectAttrTokens{Name: key, Value: write(name, fields[name])})
	}
	return hclwrite.TokensForObject(attributes)
}

// literal writes a value as decoded from JSON.
func literal(value any) hclwrite.Tokens {
	switch v := value.(type) {
	case map[string]any:
		return objectOf(v, asItIs, func(_ string, field any) hclwrite.Tokens { return literal(field) })
	case []any:
		items := make([]hclwrite.Tokens, len(v))
		for i, item := range v {
			items[i] = literal(item)
		}
		return hclwrite.TokensForTuple(items)
	case string:
		return hclwrite.TokensForValue(cty.StringVal(v))
	case bool:
		return hclwrite.TokensForValue(cty.BoolVal(v))
	case int64:
		return hclwrite.TokensForValue(cty.NumberIntVal(v))
	case float64:
		return hclwrite.TokensForValue(cty.NumberFloatVal(v))
	}
	return hclwrite.TokensForValue(cty.NullVal(cty.DynamicPseudoType))
}
