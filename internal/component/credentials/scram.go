package credentials

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
)

// scramIterations is PostgreSQL's default. The passwords are random, so more would add nothing.
const scramIterations = 4096

// verifier returns what PostgreSQL stores for a password of letters and digits. It is
// sent in the password's place, which so reaches no log of the server's.
func verifier(password string) string {
	mac := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	salt := mac([]byte(password), "appenv salt")[:16]
	salted, _ := pbkdf2.Key(sha256.New, password, salt, scramIterations, sha256.Size) // These lengths are legal.
	stored, encode := sha256.Sum256(mac(salted, "Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", scramIterations, encode(salt), encode(stored[:]), encode(mac(salted, "Server Key")))
}
