package dashboards

func hostVariable() Variable {
	return Variable{Name: "host", Title: "Host", Description: "The machine that the data came from.", SQL: mustQuery("variables", "host")}
}

func architectureVariable() Variable {
	return Variable{Name: "architecture", Title: "Architecture", Description: "The model's class, as vLLM reports it.", SQL: mustQuery("variables", "architecture")}
}

func versionVariable() Variable {
	return Variable{Name: "version", Title: "Version", Description: "The version of vLLM or SGLang, newest first.", SQL: mustQuery("variables", "version")}
}

func labelVariable() Variable {
	return Variable{Name: "label", Title: "Label", Description: "Several values of one key widen the choice; several keys narrow it.", SQL: mustQuery("variables", "label")}
}

// Variables returns every filter that some dashboard has.
func Variables() []Variable {
	return []Variable{hostVariable(), architectureVariable(), versionVariable(), labelVariable()}
}
