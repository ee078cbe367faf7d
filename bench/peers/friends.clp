; Close Friends, with one fact for each triple. Each rule joins an event, then `knows` or `near`, then the other event.
(deftemplate is-a (slot s) (slot o))
(deftemplate agent (slot s) (slot o))
(deftemplate place (slot s) (slot o))
(deftemplate lat (slot s) (slot o))
(deftemplate long (slot s) (slot o))
(deftemplate when (slot s) (slot o))
(deftemplate at (slot s) (slot o))
(deftemplate knows (slot s) (slot o))
(deftemplate near (slot s) (slot o))

(defglobal ?*event* = 0)

(defrule forget-old-places
  (declare (salience 30))
  ?f1 <- (agent (s ?old) (o ?who))
  ?f2 <- (when (s ?old) (o ?instant))
  ?f3 <- (at (s ?instant) (o ?then))
  (agent (s ?new&~?old) (o ?who))
  (when (s ?new) (o ?now))
  (at (s ?now) (o ?later&:(> ?later ?then)))
  ?f4 <- (is-a (s ?old))
  ?f5 <- (is-a (s ?instant))
  ?f6 <- (place (s ?old) (o ?place))
  ?f7 <- (lat (s ?place))
  ?f8 <- (long (s ?place))
  =>
  (retract ?f1 ?f2 ?f3 ?f4 ?f5 ?f6 ?f7 ?f8))

(defrule meet
  (declare (salience 20))
  (agent (s ?e) (o ?a))
  (place (s ?e) (o ?p))
  (lat (s ?p) (o ?ay))
  (long (s ?p) (o ?ax))
  (knows (s ?a) (o ?b))
  (not (near (s ?a) (o ?b)))
  (agent (s ?f) (o ?b))
  (place (s ?f) (o ?q))
  (lat (s ?q) (o ?by&:(< (abs (- ?ay ?by)) 0.01)))
  (long (s ?q) (o ?bx&:(< (abs (- ?ax ?bx)) 0.01)))
  =>
  (assert (near (s ?a) (o ?b))))

(defrule part
  (declare (salience 10))
  (agent (s ?e) (o ?a))
  (place (s ?e) (o ?p))
  (lat (s ?p) (o ?ay))
  (long (s ?p) (o ?ax))
  ?near <- (near (s ?a) (o ?b))
  (agent (s ?f) (o ?b))
  (place (s ?f) (o ?q))
  (lat (s ?q) (o ?by))
  (long (s ?q) (o ?bx&:(or (> (abs (- ?ay ?by)) 0.02) (> (abs (- ?ax ?bx)) 0.02))))
  =>
  (retract ?near))

(defrule nearby
  (near (s ?a) (o ?b))
  =>
  (format t "%d %s %s%n" ?*event* ?a ?b))

(deffunction feed (?file)
  (open ?file in)
  (while (neq (bind ?e (read in)) EOF)
    (bind ?*event* ?e)
    (bind ?place (gensym))
    (bind ?instant (gensym))
    (assert (is-a (s ?e) (o Event))
            (agent (s ?e) (o (read in)))
            (place (s ?e) (o ?place))
            (lat (s ?place) (o (read in)))
            (long (s ?place) (o (read in)))
            (when (s ?e) (o ?instant))
            (is-a (s ?instant) (o Instant))
            (at (s ?instant) (o (read in))))
    (run))
  (close in))
