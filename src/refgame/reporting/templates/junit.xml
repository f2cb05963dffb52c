{# A test case for each finding, and one for each kind of which there is none. #}
<testsuites><testsuite name="refgame audit" failures="{{ failing | length }}" errors="0" tests="{{ findings | length + clean_kinds | length }}">
{% for finding in findings %}
<testcase name="{{ finding.file }}:{{ finding.line }}: {{ finding.detail }}" file="{{ finding.file }}" classname="{{ finding.kind }}" line="{{ finding.line }}">
  {% set body %}{{ finding.evidence }}{{ repeats(finding) }}
{{ finding.remedy }}{% endset %}
  {% if finding in failing %}
<failure message="{{ finding.detail }}" type="{{ finding.severity }}">{{ body }}</failure>
  {% else %}
<system-out>{{ body }}</system-out>
  {% endif %}
</testcase>
{% endfor %}
{% for kind in clean_kinds %}
<testcase classname="{{ kind }}" name="none found"/>
{% endfor %}
</testsuite></testsuites>
