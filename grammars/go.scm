(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
(type_spec name: (_) @name) @class
(type_alias name: (_) @name) @class
(const_spec . (identifier) @name) @value
(var_spec . (identifier) @name) @value
