cpdef object id_problem(object document_id)
cpdef object require_id(object document)
cpdef list require_text(object document, dict fields, bint declared)
