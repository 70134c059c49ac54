package redact

import "strings"

// A class says what the value of a key holds.
type class uint8

const (
	harmless class = iota
	secret
	token  // a secret unless it is a number: engines count tokens
	header // a secret of several words
	body   // dropped where it is quoted or bracketed
	prose  // a body even without quotes
)

// endings classifies keys by how they end, in lower case and with _ for - and space.
// The first match decides. A leading ^ asks for the whole word.
var endings = []struct {
	class class
	words string
}{
	{harmless, "eos_token bos_token pad_token unk_token mask_token sep_token cls_token per_token allow_credentials"},
	{secret, "api_key api_keys apikey secret_key access_key private_key admin_key master_key auth_key license_key " +
		"password passwd passphrase secret credential credentials signature"},
	{token, "token"},
	{header, "authorization cookie"},
	{prose, "^prompt generated_text"},
	{body, "prompt prompts ^text ^texts _text ^messages ^content _content ^input ^inputs input_value ^output ^outputs " +
		"^response ^completion ^reply ^answer ^arguments ^query ^documents ^instructions ^reasoning " +
		"token_ids input_ids output_ids input_embeds prompt_embeds image_data audio_data video_data"},
}

type ending struct {
	text  string
	whole bool
	class class
}

// endingsByTail indexes endings by their last two letters, which rules out nearly every key.
var endingsByTail = func() (index [1 << 10][]ending) {
	for _, group := range endings {
		for word := range strings.FieldsSeq(group.words) {
			text, whole := strings.CutPrefix(word, "^")
			tail := tailOf(text[len(text)-2], text[len(text)-1])
			index[tail] = append(index[tail], ending{text, whole, group.class})
		}
	}
	return index
}()

func tailOf(a, b byte) int { return int(a&31)<<5 | int(b&31) }

// classify tells the class of the key that text ends with.
func classify(text []byte) class {
	if len(text) < 2 {
		return harmless
	}
	for _, e := range endingsByTail[tailOf(text[len(text)-2], text[len(text)-1])] {
		if e.ends(text) {
			return e.class
		}
	}
	return harmless
}

func (e ending) ends(text []byte) bool {
	start := len(text) - len(e.text)
	if start < 0 || e.whole && start > 0 && isWord(text[start-1]) {
		return false
	}
	for i, c := range text[start:] {
		if want := e.text[i]; want == '_' && c != '_' && c != '-' && c != ' ' || want != '_' && c|0x20 != want {
			return false
		}
	}
	return true
}

// A shape is a credential with a telling prefix. prefix[trigger] is one of the trigger bytes.
type shape struct {
	prefix   string
	trigger  int
	shortest int
	holds    func(byte) bool
}

var shapesByTrigger = func() (index [256][]shape) {
	alnum := func(c byte) bool { return isAlnum(c) || c == '*' }
	word := func(c byte) bool { return isWord(c) || c == '*' }
	encoded := func(c byte) bool { return word(c) || strings.IndexByte(".+/=~", c) >= 0 }
	for _, s := range []shape{
		{"hf_", 2, 16, alnum}, {"ghp_", 3, 16, alnum}, {"gho_", 3, 16, alnum}, {"ghs_", 3, 16, alnum},
		{"github_pat_", 6, 16, word}, {"sk-", 2, 12, word}, {"nvapi-", 5, 16, word}, {"glpat-", 5, 16, word},
		{"xoxb-", 4, 16, word}, {"AKIA", 0, 16, alnum}, {"eyJ", 2, 24, encoded},
		{"Bearer ", 0, 6, encoded}, {"bearer ", 0, 12, encoded},
	} {
		index[s.prefix[s.trigger]] = append(index[s.prefix[s.trigger]], s)
	}
	return index
}()
