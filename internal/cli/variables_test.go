package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/joho/godotenv"
)

func TestADotenvValueComesBackOrIsRefused(t *testing.T) {
	for value, readable := range map[string]bool{
		"postgres://app:p%40ss@db:5432/app?sslmode=require": true, "a b # c": true, "$HOME `id` \"x\"": true, "two\nlines\n": true, "a&b": true,
		"it's": false, `back\slash`: false, "${HOME}": false, "a\rb": false,
	} {
		lines, err := dotenv(map[string]string{"KEY": value})
		read, _ := godotenv.Unmarshal(lines)
		if readable != (err == nil) || (readable && read["KEY"] != value) {
			t.Errorf("%q became %q, %v", value, lines, err)
		}
	}
}

func TestGitHubMasksEveryFormOfASecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "env")
	t.Setenv("GITHUB_ENV", path)
	var commands strings.Builder
	err := writeForGitHub(&commands, map[string]string{"PGPASSWORD": "5%\n::warning::x", "PGPORT": "5432", "QUEUE_TOKEN": "later"})
	const want = "::add-mask::5%25%0A::warning::x\n::add-mask::5%2525%250A%253A%253Awarning%253A%253Ax\n::add-mask::later\n"
	if written, _ := os.ReadFile(path); err != nil || commands.String() != want || !strings.Contains(string(written), "\n5432\nAPPENV_") {
		t.Errorf("it printed %q and wrote %q: %v", &commands, written, err)
	}
}
