; One fact for each triple, and one template for each predicate, so that no pattern has to test the predicate.
(deftemplate is-a (slot s) (slot o))
(deftemplate made-by (slot s) (slot o))
(deftemplate property (slot s) (slot o))
(deftemplate result (slot s) (slot o))
(deftemplate result-time (slot s) (slot o))
(deftemplate unit (slot s) (slot o))
(deftemplate limit (slot s) (slot o))

; The limit stands first: the facts that change most go last.
(defrule over
  (limit (s ?sensor) (o ?limit))
  (made-by (s ?o) (o ?sensor))
  (result (s ?o) (o ?value&:(> ?value ?limit)))
  (property (s ?o) (o temperature))
  =>
  (format t "%d %s %.1f%n" ?o ?sensor ?value))

(deffunction feed (?file)
  (open ?file in)
  (while (neq (bind ?o (read in)) EOF)
    (bind ?a (assert (is-a (s ?o) (o Observation))))
    (bind ?b (assert (made-by (s ?o) (o (read in)))))
    (bind ?c (assert (property (s ?o) (o temperature))))
    (bind ?d (assert (result (s ?o) (o (read in)))))
    (bind ?e (assert (result-time (s ?o) (o (read in)))))
    (bind ?f (assert (unit (s ?o) (o Cel))))
    (run)
    (retract ?a ?b ?c ?d ?e ?f))
  (close in))
