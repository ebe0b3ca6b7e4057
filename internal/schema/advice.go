package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// maxShown keeps a huge value from crowding the advice out of a message.
const maxShown = 80

// complaint says why value is refused, and the likely fix.
func (s *Schema) complaint(value any) string {
	shown := show(value)
	text, isText := value.(string)
	n, isNumber := number(value)
	_, isBool := value.(bool)

	switch {
	case s.Type == "string" && isNumber && s.allowsText(shown):
		return fmt.Sprintf("%s is a number, not text; put it in quotes: %q", shown, shown)
	case s.Type == "string" && isBool && s.allowsText(shown):
		return fmt.Sprintf("%s is a boolean, not text (YAML also reads yes, no, on and off that way); put it in quotes", shown)
	case (s.Type == "integer" || s.Type == "number") && isText:
		if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && s.allowsNumber(n) {
			return fmt.Sprintf("%s is text, not a number; remove the quotes: %s", shown, show(n))
		}
	case s.Type == "integer" && isNumber && n != float64(int64(n)):
		return fmt.Sprintf("%s is not a whole number; use %s", shown, s.allowed())
	case s.Type == "boolean" && isText:
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return fmt.Sprintf("%s is text, not a boolean; remove the quotes: %s", shown, lower)
		}
	case s.Type == "string" && isText && s.Enum != nil:
		return NotOneOf(text, s.Enum)
	}
	return fmt.Sprintf("%s is not allowed; use %s", shown, s.allowed())
}

// allowed describes the values that pass, to follow "use".
func (s *Schema) allowed() string {
	switch {
	case s.Enum != nil:
		return OneOf(s.Enum)
	case s.Type == "" && s.Pattern == nil:
		return "any value"
	case s.Type == "integer":
		return "a whole number" + s.bounds()
	case s.Type == "number":
		return "a plain number" + s.bounds()
	case s.Type == "boolean":
		return "true or false"
	case s.Type == "object":
		return "a block of fields"
	case s.Type == "array" && s.Items.Enum != nil:
		return "a list of " + Join(s.Items.Enum, "and")
	case s.Type == "array":
		return "a list"
	}
	// A pattern means little to a reader, so its field's description ends by
	// putting it in words.
	if _, advice, found := strings.Cut(strings.Join(strings.Fields(s.Description), " "), "Use "); found {
		return strings.TrimSuffix(advice, ".")
	}
	var rules []string
	if s.MinLength > 0 {
		rules = append(rules, fmt.Sprintf("has at least %d characters", s.MinLength))
	}
	if s.MaxLength > 0 {
		rules = append(rules, fmt.Sprintf("has at most %d characters", s.MaxLength))
	}
	if s.Pattern != nil {
		rules = append(rules, "matches "+s.Pattern.String())
	}
	return strings.TrimSuffix("text that "+Join(rules, "and"), " that ")
}

func (s *Schema) bounds() string {
	switch {
	case s.Minimum != nil && s.Maximum != nil:
		return " from " + show(*s.Minimum) + " to " + show(*s.Maximum)
	case s.Minimum != nil:
		return ", of at least " + show(*s.Minimum)
	case s.Maximum != nil:
		return ", of at most " + show(*s.Maximum)
	}
	return ""
}

// NotOneOf explains that value is none of the choices.
func NotOneOf(value string, choices []string) string {
	message := fmt.Sprintf("%s is not allowed; use %s", show(value), OneOf(choices))
	if guess := Nearest(value, choices); guess != "" {
		message += fmt.Sprintf(" (did you mean %s?)", guess)
	}
	return message
}

// UnknownField explains that name is none of the known fields.
func UnknownField(name string, known []string) string {
	if guess := Nearest(name, known); guess != "" {
		return fmt.Sprintf("unknown field (did you mean %s?)", guess)
	}
	return "unknown field; use " + OneOf(known)
}

// OneOf lists choices as "a, b or c".
func OneOf(choices []string) string { return Join(choices, "or") }

// Join lists items as "a, b and c", with the given last word.
func Join(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

func show(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	whole := strings.TrimSpace(out.String())
	if shown := fmt.Sprintf("%.*s", maxShown, whole); shown != whole {
		return shown + "…"
	}
	return whole
}

// Nearest returns the choice that word is most likely a slip for, or "".
func Nearest(word string, choices []string) string {
	if len(word) > maxShown {
		return ""
	}
	best, bestDistance := "", min(3, len(word)/2+1)
	for _, choice := range choices {
		if d := editDistance(strings.ToLower(word), strings.ToLower(choice)); d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			substitute := diagonal
			if a[i] != b[j] {
				substitute++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitute, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
