<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ id }}</id>
  <title>{{ title }}</title>
  <updated>{{ updated|iso }}</updated>
  <author><name>Lookout</name></author>
  <link rel="self" href="{{ origin }}{{ here }}"/>
  <link rel="alternate" href="{{ origin }}/"/>
  {% if following %}
  <link rel="next" href="{{ origin }}{{ following }}"/>
  {% endif %}
  {% for alert in alerts %}
  <entry>
    <id>urn:lookout:alert:{{ alert.id }}</id>
    <title>{{ alert.watch }}: {{ alert.summary }}</title>
    <updated>{{ alert.at|iso }}</updated>
    {% if alert.url is web_address %}
    <link rel="alternate" href="{{ alert.url }}"/>
    {% endif %}
    <link rel="related" href="{{ origin }}/alerts/{{ alert.id }}"/>
    <category term="{{ alert.kind }}" scheme="urn:lookout:kind"/>
    {% for tag in (watches[alert.watch].tags if alert.watch in watches else ()) %}
    <category term="{{ tag }}"/>
    {% endfor %}
    {# Escaped twice: once as the text of HTML, and once more here, as XML. #}
    <content type="html">{{ content(alert=alert, origin=origin)|forceescape }}</content>
  </entry>
  {% endfor %}
</feed>
