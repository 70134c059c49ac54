.PHONY: api

api: ## Fail if an exported Go name of the last release is gone or has changed
	mk/check-api.sh
