; TypeScript's query is read together with this one.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class

(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(class_body (_ [(property_identifier) (private_property_identifier)] @name value: (arrow_function)) @function)

; `Cart.prototype.total = function`; what is assigned to `module.exports` goes by its own name.
((assignment_expression
   left: (member_expression) @name
   right: [(arrow_function) (function_expression)]) @function
 (#not-eq? @name "module.exports"))
(function_expression name: (_) @name) @function

(program (_ (variable_declarator name: (identifier) @name) @value))
(export_statement (_ (variable_declarator name: (identifier) @name) @value))
