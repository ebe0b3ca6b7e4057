package export

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/acme/function-appenv/internal/object"
)

// The values go through toJson and never through tpl, so text stays text.
const helmTemplate = `apiVersion: %s
kind: %s
metadata:
  name: {{ toJson .Values.name }}
  namespace: {{ toJson (.Values.namespace | default .Release.Namespace) }}
  {{- with .Values.labels }}
  labels: {{ toJson . }}
  {{- end }}
  annotations:
    # Uninstalling the chart must not delete a database.
    helm.sh/resource-policy: keep
    {{- range $key, $value := omit .Values.annotations "helm.sh/resource-policy" }}
    {{ toJson $key }}: {{ toJson $value }}
    {{- end }}
spec:
  parameters: {{ toJson .Values.parameters }}
  {{- range $field, $value := .Values.spec }}
  {{ toJson $field }}: {{ toJson $value }}
  {{- end }}
`

// Helm returns a chart whose values are the environment.
func Helm(s Source) (Files, error) {
	m, machinery := s.Manifest, s.Manifest.Child("spec").Clone()
	delete(machinery, "parameters")
	block := func(o object.Object) object.Object {
		if o == nil {
			return object.Object{} // Helm would read null as a value to delete.
		}
		return o
	}
	files, err := yamlFiles(map[string]any{
		"Chart.yaml": map[string]any{
			"apiVersion": "v2", "name": strings.ReplaceAll(m.Name(), ".", "-"), "version": "0.1.0", "description": "The application environment " + m.Name(),
		},
		"values.yaml": map[string]any{
			"name": m.Name(), "namespace": m.Namespace(), "parameters": m.Get("spec.parameters"), "spec": block(machinery),
			"labels": block(m.Child("metadata.labels")), "annotations": block(m.Child("metadata.annotations")),
		},
	})
	if err != nil {
		return nil, err
	}
	files["templates/environment.yaml"] = fmt.Appendf(nil, helmTemplate, m.APIVersion(), m.Kind())
	files["values.schema.json"], err = valuesSchema(s)
	return files, err
}

func valuesSchema(s Source) ([]byte, error) {
	var parameters object.Object
	if err := json.Unmarshal(s.Offer.Schema(), &parameters); err != nil {
		return nil, fmt.Errorf("cannot read the generated schema: %w", err)
	}
	closeBlocks(parameters)
	about := func(kind, description string) map[string]any {
		return map[string]any{"type": kind, "description": description}
	}
	encoded, err := json.MarshalIndent(map[string]any{
		"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "required": []string{"name", "parameters"}, "additionalProperties": false,
		"properties": map[string]any{
			"name": about("string", "The environment's name."), "namespace": about("string", "The release's, unless set."), "parameters": parameters,
			"spec":   about("object", "Crossplane's own fields, such as the choice of cloud."),
			"labels": about("object", "The environment's labels."), "annotations": about("object", "Its annotations."), "global": about("object", "Helm's own."),
		},
	}, "", "  ")
	return append(encoded, '\n'), err
}

// closeBlocks makes Helm refuse a misspelt field, as appenv does.
func closeBlocks(schema object.Object) {
	for _, property := range schema.Child("properties") {
		closeBlocks(object.From(property))
	}
	if others := schema.Child("additionalProperties"); others != nil {
		closeBlocks(others)
	} else if schema["properties"] != nil {
		schema["additionalProperties"] = false
	}
}
