package redact

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// fake stands for a credential; it is assembled so that no scanner takes this file for a leak.
var fake = strings.Repeat("Zq7", 12)

var hidden = [][2]string{
	{`Namespace(api_key='s3cret', port=8000)`, `Namespace(api_key='***', port=8000)`},
	{`{'api_key': ['one', 'two'], 'port': 1}`, `{'api_key': [***], 'port': 1}`},
	{`admin_api_key="12345", hf_token='abc'`, `admin_api_key="***", hf_token='***'`},
	{`{"apiKey":"k","accessToken" : "t"}`, `{"apiKey":"***","accessToken" : "***"}`},
	{`export VLLM_API_KEY=12345 && HF_TOKEN=abc vllm`, `export VLLM_API_KEY=*** && HF_TOKEN=*** vllm`},
	{`vllm serve m --api-key s3cret --port 1`, `vllm serve m --api-key *** --port 1`},
	{`--api-key=s3cret --hf-token "a b"`, `--api-key=*** --hf-token "***"`},
	{`['vllm', '--api-key', 's3cret', '--port']`, `['vllm', '--api-key', '***', '--port']`},
	{`ssl_keyfile_password='it\'s', x=1`, `ssl_keyfile_password='***', x=1`},
	{`API key: s3cret`, `API key: ***`},
	{`Authorization: Basic dXNlcjpwYXNz next`, `Authorization: *** next`},
	{`-H Bearer abc.def-123`, `-H Bearer ***`},
	{`GET /v1/models?token=abc&x=1 HTTP/1.1`, `GET /v1/models?token=***&x=1 HTTP/1.1`},
	{`redis://user:p@ss@cache:6379/0`, `redis://user:***@cache:6379/0`},
	{`using hf_` + fake + ` and sk-proj-` + fake + `.`, `using hf_*** and sk-***.`},
	{`{"log":"{\"api_key\": \"a\\\"b\", \"x\": 1}"}`, `{"log":"{\"api_key\": \"***\", \"x\": 1}"}`},
	{`api_key='cut off`, `api_key='***`},

	{`Received request c-1: prompt: 'Hi, it\'s "me"', params: P(n=1), prompt_token_ids: [1, 2], lora_request: None.`,
		`Received request c-1: prompt: '<dropped>', params: P(n=1), prompt_token_ids: [<dropped>], lora_request: None.`},
	{`Generated response c-1: output: "It's", output_token_ids: [7], finish_reason: stop`,
		`Generated response c-1: output: "<dropped>", output_token_ids: [<dropped>], finish_reason: stop`},
	{`Receive: obj=GenerateReqInput(text=['a]', 'b'], input_ids=None, rid='r')`, `Receive: obj=GenerateReqInput(text=[<dropped>], input_ids=None, rid='r')`},
	{`obj={'messages': [{'role': 'user', 'content': 'x'}], 'n': 1}`, `obj={'messages': [<dropped>], 'n': 1}`},
	{`Prompt: 'Hello', Generated text: ' world'`, `Prompt: '<dropped>', Generated text: '<dropped>'`},
	{`Prompt: tell me a story`, `Prompt: <dropped>`},
	{`Prompt: a story INFO 01-02 03:04:05 next`, `Prompt: <dropped> INFO 01-02 03:04:05 next`},
}

func TestHidesSecretsAndBodies(t *testing.T) {
	for _, c := range hidden {
		if got := string(Append([]byte("> "), []byte(c[0]))); got != "> "+c[1] {
			t.Errorf("%s\n got %s\nwant > %s", c[0], got, c[1])
		}
	}
}

func TestKeepsWhatOnlyLooksSecret(t *testing.T) {
	for _, line := range []string{
		`api_key=None, hf_token=True, api_keys=[], allow_credentials=False, password=''`,
		`Decode batch, #token: 181, #new-token: 7, token usage: 0.25, gen throughput (token/s): 1.5`,
		`Avg prompt throughput: 1.0 tokens/s, max_tokens=80, tokenizer='org/model'`,
		`eos_token='</s>', mask_token=<|MASK|>, prompt_adapters=None`,
		`built prompt: 434531 tokens, output: none of it`,
		`Please set a HF_TOKEN to raise limits; pass --api-key --port 1`,
		`task-specific-adapter-weights at http://host:8000/a@b`,
	} {
		if got := string(Append(nil, []byte(line))); got != line {
			t.Errorf("%s\nbecame %s", line, got)
		}
	}
}

// A container runtime cuts long lines anywhere, and only the redacted start is remembered.
func TestAValueCutInTwoStaysHidden(t *testing.T) {
	for _, line := range []string{
		`prompt: 'private private', n=1`,
		`messages=[{'content': 'private] private'}, {"content": "private"}], n=1`,
		`api_key=private-private n=1`,
	} {
		for cut := range line {
			got := string(Append(nil, append(Append(nil, []byte(line[:cut])), line[cut:]...)))
			if strings.Contains(got, "vate") || !strings.HasSuffix(got, "n=1") {
				t.Errorf("%q + %q gave %s", line[:cut], line[cut:], got)
			}
		}
	}
}

func FuzzAppend(f *testing.F) {
	for _, c := range hidden {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Append(nil, []byte("api_key='"+fake+"' "+text))
		if !strings.Contains(text, fake) && strings.Contains(string(got), fake) {
			t.Errorf("the key survived in %q", got)
		}
		if got = Append(nil, []byte(text)); utf8.ValidString(text) && !utf8.Valid(got) {
			t.Errorf("%q was cut inside a character", got)
		}
	})
}
